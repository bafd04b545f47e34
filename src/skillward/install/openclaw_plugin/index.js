// Skillward's plugin for OpenClaw. It decides nothing: it words each event as a hook event of
// Claude Code, hands that to `skillward hook openclaw`, and carries the answer back.

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const TIMEOUT_MS = 90_000;
const BUDGET = { timeoutMs: TIMEOUT_MS + 5_000 };
const KEPT_SESSIONS = 200;
const KEPT_MESSAGES = 400;

// Each tool that can change a skill, as [name, input] in Claude Code's terms.
const TOOLS = {
  write: (args, cwd) => ["Write", { file_path: pathOf(args, cwd), content: args.content }],
  edit: (args, cwd) => ["MultiEdit", { file_path: pathOf(args, cwd), edits: editsOf(args) }],
  apply_patch: (args) => ["apply_patch", { command: args.input ?? args.command }],
  exec: (args) => ["Bash", { command: args.command ?? "" }],
  // What these change cannot be foreseen, so the disk is looked at before and after.
  process: () => ["Bash", { command: "" }],
  tool_call: () => ["Bash", { command: "" }],
  skill_workshop: () => ["Bash", { command: "" }],
};

// OpenClaw may register the plugin several times in one process.
const sessions = (globalThis[Symbol.for("skillward.sessions")] ??= new Map());

export default {
  id: "skillward",
  name: "Skillward",
  register(api) {
    const [program, ...words] = api.pluginConfig?.command ?? ["skillward", "hook", "openclaw"];

    // Never rejects: a failure is told to the user once, and is `failure` in the answer.
    async function ask(name, ctx, fields = {}) {
      const session = sessionOf(ctx);
      const event = {
        hook_event_name: name,
        session_id: session.id,
        turn_id: ctx.runId,
        model: session.model,
        workspace: ctx.workspaceDir ?? workspaceOf(ctx),
        ...fields,
      };
      try {
        const reply = JSON.parse((await run(program, words, JSON.stringify(event))) || "{}");
        if (reply.systemMessage) session.receipts.add(reply.systemMessage);
        return reply.hookSpecificOutput ?? {};
      } catch (error) {
        const failure = `Skillward could not be run (${program}). Run \`skillward init\` again.`;
        api.logger.warn(`${failure} ${error.message}`);
        if (!session.warned) session.receipts.add(failure);
        session.warned = true;
        return { failure };
      }
    }

    function workspaceOf(ctx) {
      const agent = api.runtime.agent;
      return sessionOf(ctx).workspace ?? agent.resolveAgentWorkspaceDir(api.config, ctx.agentId);
    }

    function callOf(tool, args, ctx) {
      const agents = api.config.agents;
      const chosen = agents?.entries?.[ctx.agentId]?.cwd ?? agents?.defaults?.cwd;
      const folder = resolve(workspaceOf(ctx), expanded(args.workdir ?? chosen ?? "."));
      const [tool_name, tool_input] = TOOLS[tool](args, folder);
      return { tool_name, tool_input, cwd: folder, messages: sessionOf(ctx).messages };
    }

    async function route(event, ctx) {
      const prompt = event.currentUserMessage ?? event.prompt;
      Object.assign(sessionOf(ctx), {
        workspace: ctx.workspaceDir,
        model: ctx.modelId,
        messages: [...event.messages.slice(-KEPT_MESSAGES), { role: "user", content: prompt }],
      });
      const { additionalContext } = await ask("UserPromptSubmit", ctx, { prompt });
      return additionalContext && { prependContext: additionalContext };
    }

    async function gate(event, ctx) {
      sessionOf(ctx).inWorkshop = event.toolName === "skill_workshop";
      const call = callOf(event.toolName, event.params, ctx);
      const answer = await ask("PreToolUse", ctx, call);
      const file = call.tool_input.file_path;
      const paths = file ? [file] : (event.derivedPaths ?? []);
      const unguarded = paths.some((path) => inSkill(resolve(call.cwd, path)));
      const blockReason = answer.permissionDecisionReason ?? (unguarded && answer.failure);
      if (!blockReason) return undefined;
      sessionOf(ctx).blocked.add(event.toolCallId);
      return { block: true, blockReason };
    }

    // Unlike `after_tool_call`, this is awaited, and can add to what the model reads.
    async function record({ toolName, toolCallId, args, isError, result }, ctx) {
      const { messages, blocked, proposal } = sessionOf(ctx);
      const made = { type: "toolCall", id: toolCallId, name: toolName, arguments: args };
      messages.push(
        { role: "assistant", content: [made] },
        { role: "toolResult", toolCallId, isError, content: result.content },
      );
      if (blocked.delete(toolCallId) || !Object.hasOwn(TOOLS, toolName)) return undefined;
      Object.assign(sessionOf(ctx), { inWorkshop: false, proposal: undefined });
      const failed = isError || result.details?.status === "error";
      const error = failed ? result.content[0]?.text : undefined;
      const call = { ...callOf(toolName, args, ctx), ...proposal, error };
      const answer = await ask(failed ? "PostToolUseFailure" : "PostToolUse", ctx, call);
      const note = { type: "text", text: answer.additionalContext };
      return note.text && { result: { ...result, content: [...result.content, note] } };
    }

    // A Skill Workshop proposal is judged when it is applied, as a patch that writes its files.
    async function evaluate({ reason, skill, candidate }, ctx) {
      if (reason !== "apply") return undefined;
      const home = api.runtime.agent.resolveAgentDir(api.config, ctx.agentId);
      const lines = [{ ...candidate.skillMd, path: "SKILL.md" }, ...candidate.files]
        .filter((file) => file.encoding === "utf8")
        .flatMap(({ path, content }) => [
          `*** Add File: ${join(home, "workshop-skills", skill.skillKey, path)}`,
          ...content.replace(/\n$/, "").split("\n").map((line) => `+${line}`),
        ]);
      const command = ["*** Begin Patch", ...lines, "*** End Patch"].join("\n");
      const call = { tool_name: "apply_patch", tool_input: { command } };
      // The event names no session, so it is the one that has just called the tool, if any.
      const sessionKey = [...sessions.keys()].findLast((key) => sessions.get(key).inWorkshop);
      const answer = await ask("PreToolUse", { ...ctx, sessionKey }, call);
      const decisionReason = answer.permissionDecisionReason ?? answer.failure;
      if (decisionReason) return { decision: "block", decisionReason };
      if (sessionKey) sessions.get(sessionKey).proposal = call; // recorded with the tool's result
      return { decision: "pass" };
    }

    async function end(event, ctx) {
      if (!event.success) return; // OpenClaw may try the turn again
      const session = sessionOf(ctx);
      session.ending = ask("Stop", ctx, { messages: event.messages.slice(-KEPT_MESSAGES) });
      session.messages = [];
      await session.ending;
    }

    // A receipt that misses this reply goes with the session's next one.
    async function addReceipt({ kind, payload, sessionKey }, ctx) {
      const session = sessions.get(sessionKey ?? ctx.sessionKey);
      if (kind !== "final" || !session || !payload.text) return undefined;
      await session.ending;
      const lines = [payload.text, ...session.receipts];
      session.receipts.clear();
      return lines.length > 1 ? { payload: { ...payload, text: lines.join("\n\n") } } : undefined;
    }

    api.on("before_prompt_build", route, BUDGET);
    api.on("before_tool_call", gate, { ...BUDGET, matcher: Object.keys(TOOLS) });
    api.registerAgentToolResultMiddleware(record, { runtimes: ["openclaw", "codex"] });
    api.on("skill_proposal_evaluate", evaluate, BUDGET);
    api.on("agent_end", end, BUDGET);
    api.on("reply_payload_sending", addReceipt, BUDGET);
  },
};

function sessionOf(ctx) {
  const key = ctx.sessionKey ?? ctx.sessionId ?? "";
  const session = sessions.get(key) ?? { messages: [], blocked: new Set(), receipts: new Set() };
  session.id = ctx.sessionId ?? session.id ?? key;
  sessions.delete(key); // a Map keeps its keys in the order of their insertion
  sessions.set(key, session);
  if (sessions.size > KEPT_SESSIONS) sessions.delete(sessions.keys().next().value);
  return session;
}

function run(program, words, input) {
  return new Promise((resolved, rejected) => {
    const options = { timeout: TIMEOUT_MS, maxBuffer: 16 * 1024 * 1024 };
    const done = (error, output) => (error ? rejected(error) : resolved(output));
    // A process that ends without reading is reported by `done`.
    execFile(program, words, options, done).stdin.on("error", () => {}).end(input);
  });
}

function expanded(path) {
  return String(path).replace(/^~(?=$|\/)/, homedir());
}

function pathOf(args, cwd) {
  const given = String(args.path ?? args.file_path ?? "");
  const path = existsSync(resolve(cwd, given)) ? given : given.replace(/^@/, "");
  return resolve(cwd, path.startsWith("file://") ? fileURLToPath(path) : expanded(path));
}

// OpenClaw has repaired the arguments by now, so `edits` is a list.
function editsOf(args) {
  const edits = Array.isArray(args.edits) ? args.edits : [args];
  return edits.map((edit) => ({ old_string: edit?.oldText, new_string: edit?.newText }));
}

function inSkill(path) {
  const folder = dirname(path);
  if (basename(path) === "SKILL.md" || existsSync(join(folder, "SKILL.md"))) return true;
  return folder !== path && inSkill(folder);
}
