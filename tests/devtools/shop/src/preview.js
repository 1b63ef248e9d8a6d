class PreviewHistory {
  closedPanels = [];
}
const history = new PreviewHistory();

export function showPreview() {
  const panel = document.createElement("section");
  panel.innerHTML = "<p>A product</p>".repeat(200);
  document.body.append(panel);
  panel.remove();
  return `${history.closedPanels.push(panel)} previews`;
}
