// How each provider's requests are read, and its streams and rate limits written.
import assert from "node:assert/strict";

const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const event = (type, more) => `event: ${type}\n${data({ type, ...more })}`;
const line = (value) => `${JSON.stringify(value)}\n`;
const halves = (text) => [text.slice(0, text.length / 2), text.slice(text.length / 2)];
const blocks = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : (content ?? []));
const count = (parts, isMeant) => parts.filter(isMeant).length;
const joined = (texts) => texts.filter(Boolean).join("\n");
const textOf = (content) => joined(blocks(content).map((block) => block.text ?? block.content));
const EVENTS = "text/event-stream";

const anthropic = {
  model: "claude-sonnet-4-5",
  path: /^\/v1\/messages$/,
  type: EVENTS,
  key: (headers) => headers["x-api-key"],
  read(body) {
    assert.ok(body.max_tokens > 0 && body.stream);
    assert.ok(JSON.stringify(body).split('"cache_control"').length <= 5, "there are over 4 cache marks");
    const messages = body.messages.map(({ role, content }) => {
      const parts = blocks(content);
      for (const { type, input } of parts) assert.ok(type !== "tool_use" || input.constructor === Object);
      const [calls, results, pictures] = ["tool_use", "tool_result", "image"].map((kind) =>
        count(parts, ({ type }) => type === kind),
      );
      return { role, text: textOf(content), calls, results, pictures };
    });
    return { system: textOf(body.system), tools: body.tools?.map(({ name }) => name) ?? [], messages };
  },
  write({ text, calls, stop, usage }) {
    const block = (index, start, deltas) => [
      event("content_block_start", { index, content_block: start }),
      ...deltas.map((delta) => event("content_block_delta", { index, delta })),
      event("content_block_stop", { index }),
    ];
    const used = { input_tokens: usage.input - usage.cached, cache_read_input_tokens: usage.cached, output_tokens: 1 };
    const reason = { length: "max_tokens", refusal: "refusal" }[stop] ?? (calls.length ? "tool_use" : "end_turn");
    return {
      content: [
        event("message_start", { message: { id: "msg_1", role: "assistant", content: [], usage: used } }),
        event("ping"),
        ...(text ? block(0, { type: "text", text: "" }, [{ type: "text_delta", text }]) : []),
        ...calls.flatMap(({ id, name, json }, at) => {
          const deltas = halves(json).map((part) => ({ type: "input_json_delta", partial_json: part }));
          return block(at + (text ? 1 : 0), { type: "tool_use", id, name, input: {} }, deltas);
        }),
      ],
      ending: [
        event("message_delta", { delta: { stop_reason: reason }, usage: { output_tokens: usage.output } }),
        event("message_stop"),
      ],
      error: event("error", { error: { type: "overloaded_error", message: "Overloaded" } }),
    };
  },
  limit: (seconds) => ({
    status: 429,
    headers: { "retry-after": String(seconds) },
    body: { type: "error", error: { type: "rate_limit_error", message: "Too many requests" } },
  }),
};

function readChat({ messages: [system, ...messages], tools = [] }) {
  assert.equal(system.role, "system");
  return {
    system: textOf(system.content),
    tools: tools.map((tool) => tool.function.name),
    messages: messages.map(({ role, content, tool_calls: calls = [], images = [] }) => ({
      role,
      text: textOf(content),
      calls: calls.length,
      results: role === "tool" ? 1 : 0,
      pictures: images.length + count(blocks(content), ({ type }) => type === "image_url"),
    })),
  };
}

const openai = {
  model: "openai::gpt-4.1",
  path: /^\/v1\/chat\/completions$/,
  type: EVENTS,
  key: (headers) => headers.authorization?.replace("Bearer ", ""),
  read: readChat,
  write({ text, calls, stop, usage }) {
    const chunk = (delta, reason = null) => data({ choices: [{ index: 0, delta, finish_reason: reason }] });
    const reason = { length: "length", refusal: "content_filter" }[stop] ?? (calls.length ? "tool_calls" : "stop");
    const used = { prompt_tokens: usage.input, completion_tokens: usage.output };
    return {
      content: [
        chunk({ role: "assistant", content: text ?? null }),
        ...calls.flatMap(({ id, name, json }, index) => [
          chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
          ...halves(json).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
        ]),
      ],
      ending: [
        chunk({}, reason),
        data({ choices: [], usage: { ...used, prompt_tokens_details: { cached_tokens: usage.cached } } }),
        "data: [DONE]\n\n",
      ],
      error: data({ error: { type: "server_error", message: "Overloaded" } }),
    };
  },
  limit: (seconds) => ({
    status: 429,
    headers: { "retry-after-ms": String(seconds * 1000) },
    body: { error: { type: "requests", code: "rate_limit_exceeded", message: "Too many requests" } },
  }),
};

const responses = {
  ...openai,
  model: "openai_resp::gpt-5",
  path: /^\/v1\/responses$/,
  read({ instructions, input, tools = [] }) {
    const messages = input.map(({ type, role, content, output }) => ({
      role: type === "function_call" ? "call" : role,
      text: output ?? textOf(content),
      calls: type === "function_call" ? 1 : 0,
      results: type === "function_call_output" ? 1 : 0,
      pictures: count(blocks(content), (block) => block.type === "input_image"),
    }));
    return { system: instructions ?? messages.shift().text, tools: tools.map(({ name }) => name), messages };
  },
  write({ text, calls, stop, usage }) {
    const items = calls.map(({ id, name, json }) => ({ type: "function_call", call_id: id, name, arguments: json }));
    const used = {
      input_tokens: usage.input,
      input_tokens_details: { cached_tokens: usage.cached },
      output_tokens: usage.output,
      total_tokens: usage.input + usage.output,
    };
    const status = stop ? "incomplete" : "completed";
    const why = stop && { incomplete_details: { reason: stop === "length" ? "max_output_tokens" : "content_filter" } };
    const response = { id: "resp_1", model: "gpt-5", status, output: items, usage: used, ...why };
    return {
      content: [
        event("response.created", { response: { id: "resp_1", status: "in_progress" } }),
        ...(text ? [event("response.output_text.delta", { output_index: 0, delta: text })] : []),
        ...items.flatMap((item, at) => [
          event("response.output_item.added", { output_index: at + 1, item: { ...item, arguments: "" } }),
          ...halves(item.arguments).map((delta) =>
            event("response.function_call_arguments.delta", { output_index: at + 1, delta }),
          ),
          event("response.output_item.done", { output_index: at + 1, item }),
        ]),
      ],
      ending: [event(`response.${status}`, { response })],
      error: event("error", { code: "server_error", message: "Overloaded" }),
    };
  },
};

const gemini = {
  model: "gemini-2.5-flash",
  path: /^\/v1beta\/models\/[\w.-]+:streamGenerateContent\?alt=sse$/,
  type: EVENTS,
  key: (headers) => headers["x-goog-api-key"],
  read: ({ systemInstruction, contents, tools = [] }) => ({
    system: textOf(systemInstruction.parts),
    tools: tools.flatMap(({ functionDeclarations }) => functionDeclarations.map(({ name }) => name)),
    messages: contents.map(({ role, parts }) => ({
      role,
      text: joined(parts.map((part) => part.text ?? part.functionResponse?.response.content)),
      calls: count(parts, (part) => part.functionCall),
      results: count(parts, (part) => part.functionResponse),
      pictures: count(parts, (part) => part.inline_data ?? part.inlineData),
    })),
  }),
  write({ text, calls, stop, usage }) {
    const chunk = (part) => data({ candidates: [{ content: { role: "model", parts: [part] } }] });
    // Gemini sends no call that it could not parse.
    const whole = calls.filter(({ args }) => typeof args !== "string");
    const usual = whole.length < calls.length ? "MALFORMED_FUNCTION_CALL" : "STOP";
    const usageMetadata = {
      promptTokenCount: usage.input,
      cachedContentTokenCount: usage.cached,
      candidatesTokenCount: usage.output,
    };
    const finishReason = { length: "MAX_TOKENS", refusal: "SAFETY" }[stop] ?? usual;
    return {
      content: [...(text ? [{ text }] : []), ...whole.map(({ name, args }) => ({ functionCall: { name, args } }))].map(
        chunk,
      ),
      ending: [data({ candidates: [{ finishReason }], usageMetadata })],
      error: data({ error: { code: 503, status: "UNAVAILABLE", message: "Overloaded" } }),
    };
  },
  limit(seconds) {
    const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: `${seconds}s` }];
    return { status: 429, body: { error: { status: "RESOURCE_EXHAUSTED", message: "Too many requests", details } } };
  },
};

const ollama = {
  model: "ollama::qwen3",
  path: /^\/api\/chat$/,
  type: "application/x-ndjson",
  read: readChat,
  write({ text, calls, stop, usage }) {
    const chunk = (more) => line({ message: { role: "assistant", content: "", ...more }, done: false });
    const used = { prompt_eval_count: usage.input, eval_count: usage.output };
    return {
      content: [
        ...(text ? [chunk({ content: text })] : []),
        ...calls.map(({ name, args }) => chunk({ tool_calls: [{ function: { name, arguments: args } }] })),
      ],
      ending: [line({ message: { role: "assistant", content: "" }, done: true, done_reason: stop ?? "stop", ...used })],
      error: line({ error: "Overloaded" }),
    };
  },
  limit: (seconds) => ({
    status: 429,
    headers: { "retry-after": String(seconds) },
    body: { error: "Too many requests" },
  }),
};

export const WIRES = { anthropic, openai, responses, gemini, ollama };
