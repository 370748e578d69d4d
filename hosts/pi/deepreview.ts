/** deepreview for Pi. Every decision is the engine's; this package carries requests to it and results back. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { ReviewCommands } from "./commands.ts";
import { Dispatcher } from "./dispatch.ts";
import { registerRuleTools } from "./rule-tools.ts";
import { registerSchemas } from "./schemas.ts";
import { registerMessageRenderer } from "./screen.ts";
import { registerStopHook } from "./stop-hook.ts";
import { registerWorkflows } from "./workflows.ts";

export default function deepreview(pi: ExtensionAPI): void {
  const dispatcher = new Dispatcher(pi);
  const commands = new ReviewCommands(pi);
  registerMessageRenderer(pi);
  registerRuleTools(pi, dispatcher);
  registerSchemas(pi);
  registerWorkflows(pi, dispatcher);
  registerStopHook(pi, commands);
}
