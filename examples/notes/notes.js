// A static app that offers its notes to agents. Add ?port= to its address if the daemon is not on 9223.
const stored = () => JSON.parse(localStorage.notes ?? "[]");
const [form, list, connect, state] = document.querySelectorAll("form, #notes, #connect, #state");
const STATES = {
  connecting: "Connecting…",
  waiting: "Waiting for your approval, in the extension or with tabwire approvals.",
  connected: "Agents can add and read notes.",
  reconnecting: "Looking for tabwire…",
};
let published;

function show() {
  list.replaceChildren(...stored().map((text) => Object.assign(document.createElement("li"), { textContent: text })));
}

function add(text) {
  const notes = [...stored(), text];
  localStorage.notes = JSON.stringify(notes);
  published?.updated();
  show();
  return { number: notes.length };
}

async function publish() {
  const port = Number(new URL(location).searchParams.get("port") ?? 9223);
  const { Tabwire } = await import(`http://127.0.0.1:${port}/tabwire.js`);
  const app = new Tabwire({ appId: "notes", name: "Notes", version: "1.0.0" });
  app.tool({
    name: "add",
    description: "Add a note",
    inputSchema: { type: "object", properties: { text: { type: "string", minLength: 1 } }, required: ["text"] },
    handler: ({ text }) => add(text),
  });
  published = app.resource({ uri: "notes://all", name: "All notes", handler: stored });
  app.resource({
    uriTemplate: "notes://note/{number}",
    name: "One note",
    handler: ({ number }) => stored()[number - 1],
  });
  app.prompt({
    name: "tidy",
    description: "Group the notes by topic",
    handler: () => `Group these notes by topic:\n${stored().join("\n")}`,
  });
  app.watch((now) => {
    state.textContent = STATES[now.state] ?? now.error?.message ?? "";
    connect.hidden = now.state !== "disconnected";
  });
  connect.onclick = () => app.connect().catch(() => {});
  connect.click();
}

form.onsubmit = (event) => {
  event.preventDefault();
  add(form.elements.text.value);
  form.reset();
};
connect.onclick = () => publish().catch(() => (state.textContent = "Tabwire does not answer. Run tabwire serve."));
addEventListener("storage", show);
show();
