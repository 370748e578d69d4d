/** DeepSchemas: the tool that lists them, and the notice after a file is written. */

import { homedir } from "node:os";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { callTool } from "./engine.ts";
import { errorText, notify } from "./screen.ts";
import { listing, registerTool } from "./tools.ts";
import { withoutMention } from "./words.ts";

interface Notice {
  message: string | null;
  failed: boolean;
}

export function registerSchemas(pi: ExtensionAPI): void {
  registerTool(pi, "deepwork_get_named_schemas", listing("No named schemas."));

  let lastWarning = "";
  pi.on("tool_result", async ({ toolName, input, isError, content }, ctx) => {
    if (!["write", "edit"].includes(toolName) || isError || typeof input.path !== "string") return;
    const path = withoutMention(input.path, ctx.cwd).replace(/^~(?=\/)/, homedir);
    try {
      const { message, failed } = await callTool<Notice>("deepwork_check_written_file", { path }, ctx);
      if (failed) notify(ctx, `${path} fails a DeepSchema check. The agent has been told.`, "warning");
      // Not an error result: the file was written, and the model must not think otherwise.
      if (message) return { content: [...content, { type: "text", text: message }] };
    } catch (error) {
      const warning = `Written files are not being checked against DeepSchemas: ${errorText(error)}`;
      if (warning !== lastWarning && !ctx.signal?.aborted) notify(ctx, warning, "warning");
      lastWarning = warning;
    }
  });
}
