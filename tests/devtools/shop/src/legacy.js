export function exportReport(items) {
  const rows = items.map((item, at) => [at + 1, item.price, item.quantity, item.price * item.quantity].join(";"));
  const file = new Blob([["number;price;quantity;sum", ...rows].join("\n")], { type: "text/csv;charset=utf-8" });
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "report.csv" });
  document.body.append(link);
  link.click();
  link.remove();
}
