export function cartTotal(items) {
  let pieces = 0;
  for (const item of items) {
    pieces += item.quantity;
  }
  return `${pieces} pieces`;
}
