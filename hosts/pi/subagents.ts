/** The event protocol of pi-subagents. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

const PING_MS = 500;
const SPAWN_MS = 10_000;
export const AT_ONCE = 4;
export const UNACKNOWLEDGED = "unacknowledged";

export interface Child {
  key: string;
  label: string;
  agent: string;
  task: string;
}

export interface ChildResult {
  workflowKey?: string;
  success?: boolean;
  output?: string;
  outputPartial?: boolean;
  error?: string;
  artifactPath?: string;
}

/** The run's own `success` is left out: it stays true when a child fails. */
export interface Completion {
  runId: string;
  results?: ChildResult[];
}

interface Delegated {
  requestId: string;
  status: string;
  error?: string;
  result?: { text: string };
}

type Reply =
  | { requestId: string; success: true; data: { details: { runId: string } } }
  | { requestId: string; success: false; error: { message: string } };

export type Launch = { requestId: string; runId: string } | { refusal: string };

function request(pi: ExtensionAPI, method: string, params: object = {}): Promise<Reply> {
  const requestId = crypto.randomUUID();
  return new Promise((resolve) => {
    const stopListening = pi.events.on(`subagents:rpc:v1:reply:${requestId}`, (reply) => {
      stopListening();
      resolve(reply as Reply);
    });
    pi.events.emit("subagents:rpc:v1:request", { version: 1, requestId, method, params });
  });
}

function within<Value>(milliseconds: number, promise: Promise<Value>): Promise<Value | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, milliseconds);
    promise.then(resolve).finally(() => clearTimeout(timer));
  });
}

export async function isInstalled(pi: ExtensionAPI): Promise<boolean> {
  return (await within(PING_MS, request(pi, "ping")))?.success === true;
}

export async function launch(pi: ExtensionAPI, children: Child[], cwd: string): Promise<Launch> {
  // An acceptance report would be written after the line that must end a passing answer.
  const items = children.map((child) => ({ ...child, output: false, acceptance: false }));
  const asked = request(pi, "spawn", {
    script: `await runs.all(${JSON.stringify(items)}); return "deepreview records the passes and reports next.";`,
    context: "fresh",
    async: true,
    cwd,
    globalConcurrencyLimit: AT_ONCE,
    // The default is 64. One larger run, unlike several batches, keeps to one limit on concurrency.
    maxSubagentSpawnsPerRun: children.length,
    mission: false,
    intercomBridge: { mode: "off" },
  });
  const reply = await within(SPAWN_MS, asked);
  if (!reply) {
    // The conversation takes the tasks over, so a run that starts late would do them twice.
    void asked.then((late) => {
      if (late.success) void request(pi, "stop", { id: late.data.details.runId });
    });
    return { refusal: "it did not acknowledge the request" };
  }
  if (!reply.success) return { refusal: reply.error.message };
  return { requestId: reply.requestId, runId: reply.data.details.runId };
}

/** Whether a refusal is about this agent: unknown, ambiguous, broken or disabled. */
export function blames(refusal: string, agent: string): boolean {
  const [said, name] = [refusal.toLowerCase(), JSON.stringify(agent).slice(1, -1).toLowerCase()];
  return said.includes(`agent '${name}'`) || `${said.replace(/\.?\s/g, " ")} `.includes(`agent: ${name} `);
}

/** One child, awaited. Unlike a background run, its end does not wake the conversation's model. */
export function delegate(pi: ExtensionAPI, agent: string, task: string, cwd: string, signal: AbortSignal) {
  const identity = { requestId: crypto.randomUUID(), ownerRunId: "deepreview", nodeId: crypto.randomUUID() };
  const cancel = () => pi.events.emit("prompt-template:subagent:cancel", identity);
  const isOurs = (event: unknown) => (event as Delegated).requestId === identity.requestId;
  return new Promise<Delegated>((resolve) => {
    const finish = (response: Delegated) => {
      clearTimeout(unacknowledged);
      for (const stop of listeners) stop();
      signal.removeEventListener("abort", cancel);
      resolve(response);
    };
    const unacknowledged = setTimeout(() => {
      finish({ ...identity, status: UNACKNOWLEDGED, error: "it did not acknowledge the request" });
      cancel();
    }, SPAWN_MS);
    const listeners = [
      pi.events.on("prompt-template:subagent:started", (event) => isOurs(event) && clearTimeout(unacknowledged)),
      pi.events.on("prompt-template:subagent:response", (event) => isOurs(event) && finish(event as Delegated)),
    ];
    signal.addEventListener("abort", cancel);
    const options = { context: "fresh", intercomBridge: { mode: "off" }, result: { kind: "text" } };
    pi.events.emit("prompt-template:subagent:request", { ...identity, agent, task, cwd, ...options });
  });
}

export function onCompletion(pi: ExtensionAPI, listener: (completion: Completion) => void): void {
  pi.events.on("subagent:async-complete", (completion) => listener(completion as Completion));
}
