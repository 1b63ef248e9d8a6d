// The refs of this document's elements. A page in the user's browser outlasts the daemon that gave them out.

/** @type {{ era: string, refs: Map<number, number> } | undefined} */
let kept;

/** @type {(given: { era: string | null, refs: [number, number][] }) => void} A launched page has no era. */
export function keepRefs({ era, refs }) {
  if (era === null) return;
  if (kept?.era !== era) kept = { era, refs: new Map() };
  for (const [id, ref] of refs) kept.refs.set(id, ref);
}

/** @type {(given: { era: string }) => [number, number][]} */
export const keptRefs = ({ era }) => (kept?.era === era ? [...kept.refs] : []);
