/**
 * Puts text in at the caret, as one edit. The command fires a trusted `input`, but no `beforeinput`, which editors
 * with a model of their own act on.
 * @param {string} data
 */
// biome-ignore lint/correctness/noUnusedVariables: the browser calls it
function insertText(data) {
  let field = document.activeElement;
  while (field?.shadowRoot?.activeElement) field = field.shadowRoot.activeElement;
  const init = { inputType: "insertText", data, bubbles: true, cancelable: true, composed: true };
  if (field?.dispatchEvent(new InputEvent("beforeinput", init))) document.execCommand("insertText", false, data);
}
