// What the conformance suite expects a server to offer, as a web app would publish it.

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const text = (text) => ({ type: "text", text });
const form = (message, properties) => ({ message, requestedSchema: { type: "object", properties } });
const question = (words) => ({ messages: [{ role: "user", content: text(words) }], maxTokens: 100 });
const word = { type: "string" };
const titled = (...values) => values.map((value) => ({ const: value, title: value.toUpperCase() }));

export function publishFixtures(app) {
  const image = {
    type: "image",
    mimeType: "image/png",
    data: document.createElement("canvas").toDataURL().split(",")[1],
  };
  const embedded = (uri) => ({ type: "resource", resource: { uri, mimeType: "text/plain", text: "Embedded" } });
  const askName = async (_, { elicit }) =>
    `Hello, ${(await elicit(form("Name?", { name: word }), "user_name")).content.name}!`;
  const confirm = (_, { elicit }) =>
    elicit(form("Sure?", { ok: { type: "boolean" } }), "confirm").then(() => "state-ok");
  const inSteps = (step) => async (_, context) => {
    for (const done of [0, 50, 100]) await pause(step(context, done) ?? 50);
    return "Done";
  };
  let changes = 0;
  const tools = {
    simple_text: () => "Plain",
    image_content: () => ({ content: [image] }),
    audio_content: () => ({ content: [{ type: "audio", mimeType: "audio/wav", data: btoa("RIFF") }] }),
    embedded_resource: () => ({ content: [embedded("test://embedded-resource")] }),
    multiple_content_types: () => ({ content: [text("Several"), image, embedded("test://mixed")] }),
    error_handling: () => Promise.reject(new Error("On purpose")),
    tool_with_logging: inSteps(({ log }, done) => log.info(`At ${done}`)),
    logging_tool: (_, { log }) => log.info("Unasked"),
    tool_with_progress: inSteps(({ progress }, done) => progress(done, 100)),
    reconnection: () => pause(400),
    sampling: ({ prompt }, { sample }) => sample(question(prompt)),
    missing_capability: (_, { sample }) => sample(question("Anyone?")),
    elicitation: ({ message }, { elicit }) => elicit(form(message, { username: word, email: word })),
    streaming_elicitation: askName,
    elicitation_sep1034_defaults: (_, { elicit }) =>
      elicit(
        form("Check these", {
          name: { ...word, default: "John Doe" },
          age: { type: "integer", default: 30 },
          score: { type: "number", default: 95.5 },
          status: { ...word, enum: ["active", "inactive", "pending"], default: "active" },
          verified: { type: "boolean", default: true },
        }),
      ),
    elicitation_sep1330_enums: (_, { elicit }) =>
      elicit(
        form("Choose", {
          untitledSingle: { ...word, enum: ["option1", "option2"] },
          titledSingle: { ...word, oneOf: titled("value1", "value2") },
          legacyEnum: { ...word, enum: ["opt1", "opt2"], enumNames: ["One", "Two"] },
          untitledMulti: { type: "array", items: { ...word, enum: ["option1", "option2"] } },
          titledMulti: { type: "array", items: { anyOf: titled("value1", "value2") } },
        }),
      ),
    input_required_result_elicitation: askName,
    input_required_result_sampling: (_, { sample }) => sample(question("Capital?"), "capital_question"),
    input_required_result_request_state: confirm,
    input_required_result_tampered_state: confirm,
    input_required_result_multiple_inputs: (_, context) =>
      Promise.all([askName(_, context), context.sample(question("Greet"), "greeting")]),
    input_required_result_multi_round: async (_, { elicit }) => [
      await elicit(form("Name?", { name: word }), "step1"),
      await elicit(form("Colour?", { color: word }), "step2"),
    ],
    input_required_result_capabilities: (_, context) =>
      context.client.elicitation ? askName(_, context) : context.sample(question("Name?")),
    trigger_tool_change: () => app.tool({ name: `added${++changes}`, handler: () => "New" }).ready,
    trigger_prompt_change: () => app.prompt({ name: `added${++changes}`, handler: () => "New" }).ready,
  };
  // The suite leaves some calls waiting for an answer, and a page takes only eight at once.
  for (const [name, handler] of Object.entries(tools)) app.tool({ name: `test_${name}`, timeoutMs: 5000, handler });
  const handler = (args) => args;
  app.tool({
    name: "test_headers",
    inputSchema: { properties: { region: { ...word, "x-mcp-header": "Region" } } },
    handler,
  });
  app.tool({
    name: "json_schema_2020_12_tool",
    inputSchema: {
      $schema: "https://json-schema.org/draft/2020-12/schema",
      $defs: { address: { $anchor: "addressDef", type: "object", properties: { street: word, city: word } } },
      properties: { name: word, address: { $ref: "#/$defs/address" }, contactMethod: word, phone: word, email: word },
      allOf: [{ anyOf: [{ required: ["phone"] }, { required: ["email"] }] }],
      ...JSON.parse(
        '{"if":{"required":["contactMethod"]},"then":{"required":["phone"]},"else":{"required":["email"]}}',
      ),
      additionalProperties: false,
    },
    handler,
  });

  app.resource({ uri: "test://static-text", name: "Text", mimeType: "text/plain", handler: () => "Static" });
  app.resource({
    uri: "test://static-binary",
    name: "Image",
    mimeType: "image/png",
    handler: () => ({ blob: image.data }),
  });
  app.resource({ uriTemplate: "test://template/{id}/data", name: "By id", handler });

  const user = (...blocks) => blocks.map((content) => ({ role: "user", content }));
  const needs = (...names) => names.map((name) => ({ name, required: true }));
  app.prompt({ name: "test_simple_prompt", handler: () => "Plain" });
  app.prompt({
    name: "test_prompt_with_arguments",
    arguments: needs("arg1", "arg2"),
    handler: ({ arg1, arg2 }) => `${arg1} and ${arg2}`,
  });
  app.prompt({
    name: "test_prompt_with_embedded_resource",
    arguments: needs("resourceUri"),
    handler: ({ resourceUri }) => user(embedded(resourceUri), "Read it"),
  });
  app.prompt({ name: "test_prompt_with_image", handler: () => user(image, "Look at it") });
  return app.prompt({
    name: "test_input_required_result_prompt",
    handler: async (_, { elicit }) =>
      (await elicit(form("Context?", { context: word }), "user_context")).content.context,
  }).ready;
}
