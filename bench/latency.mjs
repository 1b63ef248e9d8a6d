// A TCP relay that holds each direction back for half a round trip.
import { once } from "node:events";
import { connect, createServer } from "node:net";

/** WebDriver servers name their own port in an answer, so that is replaced. Both ports have five digits. */
export async function delayed(port, roundTripMs) {
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: "127.0.0.1", noDelay: true });
    const rename = (bytes) =>
      Buffer.from(
        bytes.toString("latin1").replaceAll(`:${port}/session`, `:${server.address().port}/session`),
        "latin1",
      );
    const pass = (from, to, change = (bytes) => bytes) => {
      from.on("data", (bytes) => setTimeout(() => to.write(change(bytes)), roundTripMs / 2));
      from.on("close", () => setTimeout(() => to.end(), roundTripMs / 2)).on("error", () => {});
    };
    pass(near, far);
    pass(far, near, rename);
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}
