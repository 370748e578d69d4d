// The one extension that a reviewing Pi loads. Without it Pi reads anywhere, summarises a long prompt, and
// goes to a provider's public server when the models.json that names another does not load.
import { existsSync, readFileSync, realpathSync, writeSync } from "node:fs";
import { relative, resolve, sep } from "node:path";

const root = realpathSync(process.cwd());
// There is no list when Pi is only asked about its model.
const list = process.env.DEEPREVIEW_OFF_LIMITS;
const offLimits = (list ? JSON.parse(readFileSync(list, "utf8")) : ["."]).map((path) => resolve(root, path));

const isWithin = (folder, path) => path === folder || path.startsWith(folder + sep);

function readablePath(written) {
  const path = resolve(root, written || ".");
  const real = existsSync(path) && realpathSync.native(path);
  return real && isWithin(root, real) && !offLimits.some((hidden) => isWithin(hidden, real)) ? real : undefined;
}

// A line of grep's output starts with the file's path from the searched folder, then ":" or "-" and the line number.
function withoutHiddenFiles(output, searched) {
  const names = offLimits.filter((hidden) => isWithin(searched, hidden)).map((hidden) => relative(searched, hidden));
  const isHidden = (line) =>
    names.some((name) => line.startsWith(name) && /^(\/|[:-]\d)/.test(line.slice(name.length)));
  const shown = output.split("\n").filter((line) => !isHidden(line));
  return shown.join("\n") || "No matches found";
}

export default function guard(pi) {
  pi.on("session_start", (_, { model, modelRegistry }) => {
    const error = modelRegistry.getError() ?? "";
    if (!error.includes("models.json") && !error.includes(`Provider "${model?.provider}"`)) return;
    writeSync(2, `deepreview: ${error.replace(/\s+/g, " ")}\n`);
    process.exit(1);
  });

  pi.on("session_before_compact", () => ({ cancel: true }));

  pi.on("tool_call", ({ input }) => {
    // The tool gets the path that was checked, so that it has no "~" or "@" left to expand.
    input.path = readablePath(input.path);
    if (!input.path) return { block: true, reason: "That is not a file or folder of the project that you may read." };
  });

  pi.on("tool_result", ({ toolName, input, content }) => {
    if (toolName !== "grep") return;
    return { content: content.map((part) => ({ ...part, text: withoutHiddenFiles(part.text, input.path) })) };
  });
}
