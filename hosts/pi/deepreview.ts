/** deepreview for Pi. Every decision is the engine's; this package carries requests to it and results back. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { registerDeepReview } from "./deep-review.ts";
import { Dispatcher } from "./dispatch.ts";
import { registerReviews } from "./reviews.ts";
import { registerSchemas } from "./schemas.ts";
import { registerMessageRenderer } from "./screen.ts";
import { registerWorkflows } from "./workflows.ts";

export default function deepreview(pi: ExtensionAPI): void {
  const dispatcher = new Dispatcher(pi);
  registerMessageRenderer(pi);
  registerReviews(pi, dispatcher);
  registerDeepReview(pi);
  registerSchemas(pi);
  registerWorkflows(pi, dispatcher);
}
