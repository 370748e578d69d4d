/** A running review's line in Pi's footer: how long it has run, and who is still at work. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Progress } from "./engine.ts";
import { printable } from "./screen.ts";

const KEY = "deepreview";

export class Status {
  private readonly began = Date.now();
  private readonly clock?: NodeJS.Timeout;
  private doing = "starting";
  hasEnded = false;

  constructor(
    private readonly ctx: ExtensionContext,
    signal?: AbortSignal,
  ) {
    if (ctx.mode === "tui") this.clock = setInterval(() => this.show(), 1000);
    // When the conversation ends, its `ctx` is gone before the engine has exited.
    signal?.addEventListener("abort", () => this.end());
    this.show();
  }

  show(doing = this.doing): void {
    this.doing = doing;
    if (this.hasEnded) return;
    const seconds = Math.floor((Date.now() - this.began) / 1000);
    const elapsed = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    this.ctx.ui.setStatus(KEY, `deepreview ${elapsed}  ${printable(doing)}`);
  }

  end(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    clearInterval(this.clock);
    this.ctx.ui.setStatus(KEY, undefined);
  }
}

/** Pi shows only the last of several notices in a row, so `onNotice` gets all of them so far. */
export function follow(status: Status, onNotice?: (text: string) => void): (progress: Progress) => void {
  const notices: string[] = [];
  return ({ notice, status: doing }) => {
    if (status.hasEnded) return;
    if (doing) status.show(doing);
    if (!notice) return;
    notices.push(notice);
    onNotice?.(notices.join("\n"));
  };
}
