// A command line in the place of an MCP client: one process for each call.
import { execFile } from "node:child_process";

export class Shell {
  /** `wordsFor` turns a tool and its arguments into the command's. */
  constructor(command, options, wordsFor) {
    Object.assign(this, { command, options, wordsFor });
  }

  initialize = async () => ({});
  listTools = async () => [];
  close = async () => {};

  call(tool, args) {
    return new Promise((resolve) =>
      execFile(this.command, this.wordsFor(tool, args), this.options, (error, out, err) =>
        resolve({ text: out + err, images: [], isError: Boolean(error) }),
      ),
    );
  }
}
