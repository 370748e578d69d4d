/** Draws the engine's plain text: the first word of a finding or a verdict in colour, and prose wrapped behind its bar. */

import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type Component, wrapTextWithAnsi } from "@earendil-works/pi-tui";

const HEADINGS: [RegExp, ThemeColor][] = [
  [/^(CRITICAL|REQUEST_CHANGES|INCOMPLETE|Not finished|Not reviewed|error|✗)/, "error"],
  [/^(WARNING|CONCERN|Not passed|Not through the gate yet|warning)/, "warning"],
  [/^(APPROVE|Resolved|✓)/, "success"],
  [/^(NOTE|Dismissed)/, "accent"],
];
const MARGIN = /^ *(│ ?|>? *\d+ \| ?)?/;
const BACKGROUND = /^( {2}id | {3,}\d+ \||Change: |Report: |Skipped )/;

function styled(text: string, line: string, theme: Theme): string {
  if (BACKGROUND.test(line)) return theme.fg("muted", text);
  for (const [heading, colour] of HEADINGS) {
    if (heading.test(line)) return text.replace(heading, (word) => theme.fg(colour, theme.bold(word)));
  }
  return text;
}

function rows(line: string, width: number, theme: Theme): string[] {
  const found = MARGIN.exec(line)?.[0] ?? "";
  const margin = found.length < width / 2 ? found : "";
  const hanging = margin.replace(/[>\d]/g, " ");
  const wrapped = wrapTextWithAnsi(styled(line.slice(margin.length), line, theme), width - margin.length);
  return wrapped.map((row, index) => theme.fg("muted", index === 0 ? margin : hanging) + row);
}

export function drawn(text: string, theme: Theme): Component {
  const lines = text.replaceAll("\t", "    ").split("\n");
  let last: { width: number; rows: string[] } | undefined;
  return {
    render(width) {
      if (last?.width !== width) last = { width, rows: lines.flatMap((line) => rows(line, width, theme)) };
      return last.rows;
    },
    invalidate() {
      last = undefined;
    },
  };
}
