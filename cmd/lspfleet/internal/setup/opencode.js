// Written by lspfleet setup, which will replace any change.
// It gives opencode's events to the hook, and the hook's reports to the model.
import { spawn } from "node:child_process";

const [program, ...args] = COMMAND;

export const Lspfleet = async ({ client, directory }) => {
  // A subagent has a session of its own, which stands under its parent's.
  const parents = new Map();
  const top = (id) => (parents.has(id) ? top(parents.get(id)) : id);
  const open = new Set();
  const interrupted = new Set();
  const sentBack = new Set();

  // send never fails: a hook that is missing or broken must not stop a tool.
  const send = (name, id, fields) =>
    new Promise((resolve) => {
      const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"] });
      let reply = "";
      child.stdout.setEncoding("utf8").on("data", (text) => (reply += text));
      child.on("error", () => resolve("")).on("close", () => resolve(reply));
      const agent_id = parents.has(id) ? id : undefined;
      child.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name: name, session_id: top(id), agent_id, cwd: directory, ...fields }));
      open.add(top(id));
    })
      .then(JSON.parse)
      .catch(() => ({}));

  return {
    "chat.message": async ({ sessionID }) => {
      interrupted.delete(sessionID);
      await send("UserPromptSubmit", sessionID);
    },
    "tool.execute.before": async ({ tool, sessionID }, { args }) => {
      await send("PreToolUse", sessionID, { tool_name: tool, tool_input: args });
    },
    "tool.execute.after": async ({ tool, sessionID, args }, result) => {
      const subagent = tool === "task" && result?.metadata?.sessionId;
      const texts = [];
      if (parents.has(subagent)) {
        // The subagent has answered, so its errors go to the agent that asked.
        const { reason } = await send("SubagentStop", subagent);
        if (reason) await send("SubagentStop", subagent, { stop_hook_active: true });
        texts.push(reason);
      }
      const { additionalContext } = await send("PostToolUse", sessionID, { tool_name: tool, tool_input: args });
      texts.push(additionalContext);
      // A subagent that has failed has no result, and an MCP server's tool has a list of parts.
      for (const text of result ? texts.filter(Boolean) : []) {
        if (Array.isArray(result.content)) result.content.push({ type: "text", text });
        else result.output += "\n\n" + text;
      }
    },
    event: async ({ event: { type, properties } }) => {
      const id = properties.sessionID ?? properties.info?.id;
      if (type === "session.created" && properties.info.parentID) parents.set(id, properties.info.parentID);
      if (type === "session.error") interrupted.add(id);
      if (type === "session.deleted" && open.delete(id)) await send("SessionEnd", id);
      if (type !== "session.idle") return;
      const stop_hook_active = sentBack.delete(id);
      const { reason } = open.has(id) && !interrupted.has(id) ? await send("Stop", id, { stop_hook_active }) : {};
      if (!reason) return;
      sentBack.add(id);
      await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text: reason }] } }).catch(() => sentBack.delete(id));
    },
    dispose: async () => {
      await Promise.all([...open].map((id) => send("SessionEnd", id)));
    },
  };
};
