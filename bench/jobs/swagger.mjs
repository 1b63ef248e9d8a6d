// Swagger UI on an API of 40 operations: authorise, create a record, and fetch it.
import { startApp } from "./app.mjs";
import { button, field } from "./player.mjs";

const KINDS = ["authors", "branches", "events", "fines", "holds", "books", "loans", "members", "reviews", "shelves"];
const BOOK = '{"title":"Persuasion"}';

function pathsOf(kind) {
  const content = { "application/json": { schema: { type: "object", properties: { title: { type: "string" } } } } };
  const parameters = [{ name: "id", in: "path", required: true, schema: { type: "string" } }];
  const operation = (verb, more) => ({
    tags: [kind],
    summary: `${verb} ${kind}`,
    responses: { 200: { description: "Done", content } },
    ...more,
  });
  return [
    [`/${kind}`, { get: operation("List"), post: operation("Add to", { requestBody: { content } }) }],
    [
      `/${kind}/{id}`,
      { get: operation("Fetch from", { parameters }), delete: operation("Remove from", { parameters }) },
    ],
  ];
}

const SPEC = {
  openapi: "3.0.3",
  info: { title: "Library", version: "1" },
  servers: [{ url: "/api" }],
  security: [{ key: [] }],
  components: { securitySchemes: { key: { type: "apiKey", in: "header", name: "x-key" } } },
  paths: Object.fromEntries(KINDS.flatMap(pathsOf)),
};

const PAGE = `<!doctype html><title>Library</title><link rel=icon href="data:,">
  <link rel=stylesheet href=/node_modules/swagger-ui-dist/swagger-ui.css><div id=docs></div>
  <script src=/node_modules/swagger-ui-dist/swagger-ui-bundle.js></script>
  <script>SwaggerUIBundle({ dom_id: "#docs", url: "/spec.json", validatorUrl: null })</script>`;

export const swagger = () =>
  startApp({
    pages: { "/": () => PAGE, "/spec.json": () => JSON.stringify(SPEC) },
    answer: (line) => (line.startsWith("POST") ? { id: "b7731" } : { id: "b7731", shelf: "Fiction-12" }),
    steps: (site) => [
      { open: site.url("/") },
      { click: button("Authorize") },
      { fill: [[field(".*value"), "reader-1"]] },
      { click: button("Apply credentials") },
      { click: button("Close") },
      { click: button("POST.*Add to books") },
      { click: button("Try it out") },
      // The body's box has no name. Some views then give it its value for one.
      { fill: [[field("|.*title.*", { isUnnamed: true }), BOOK]] },
      { click: button("Execute"), see: "b7731" },
      { click: button("POST.*Add to books") },
      { click: button("GET.*Fetch from books"), renews: true },
      { click: button("Try it out"), brings: [button("Execute")], renews: true },
      { fill: [[field("id"), "b7731"]] },
      { click: button("Execute"), see: "Fiction-12" },
    ],
    expected: [`POST /api/books reader-1 ${BOOK}`, "GET /api/books/b7731 reader-1"],
  });
