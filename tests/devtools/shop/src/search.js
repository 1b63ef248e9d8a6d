function rankProducts(names) {
  const ranks = [];
  for (const name of names) {
    let rank = 0;
    for (let at = 0; at < names.length; at++) rank += Number(`${names[at]}!`.toUpperCase() < name.toUpperCase());
    ranks.push(rank);
  }
  return ranks;
}

export function sortProducts(count) {
  return rankProducts(Array.from({ length: count }, (_, at) => `product ${(at * 7919) % count}`));
}
