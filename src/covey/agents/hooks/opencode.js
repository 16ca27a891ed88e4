// Turns OpenCode's events into calls of $COVEY_HOOK. A launch defines `interactive` above.
import { spawn } from "node:child_process"

function call(payload, mode = "", signal = undefined) {
  return new Promise((resolve) => {
    const command = `exec ${process.env.COVEY_HOOK} ${mode}`
    const hook = spawn("/bin/sh", ["-c", command], { stdio: ["pipe", "pipe", "ignore"], signal })
    const chunks = []
    hook.stdout.on("data", (chunk) => chunks.push(chunk))
    hook.on("close", () => resolve(Buffer.concat(chunks).toString()))
    hook.on("error", () => resolve(""))
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify(payload))
  })
    .then((reply) => JSON.parse(reply).hookSpecificOutput)
    .catch(() => undefined)
}

export const Covey = async ({ client }) => {
  // An OpenCode that the worker itself runs inherits this plugin, and must not speak for it.
  process.env.COVEY_OPENCODE ??= String(process.pid)
  if (!process.env.COVEY_HOOK || process.env.COVEY_OPENCODE !== String(process.pid)) return {}

  const subagents = new Set()
  const prompts = new Map()
  let reports = Promise.resolve()
  let inTurn = false
  let contextTokens = 0

  const payload = (event, session, fields) => ({
    hook_event_name: event,
    session_id: session,
    agent_id: subagents.has(session) ? session : undefined,
    ...fields,
  })
  // One at a time, since OpenCode does not wait for the handler of an event.
  const report = (...what) => (reports = reports.then(() => call(payload(...what))))

  async function ask({ id, sessionID, permission, patterns, metadata }) {
    const input = Object.keys(metadata ?? {}).length ? metadata : { patterns }
    const tool = { tool_name: permission, tool_input: input }
    const gone = new AbortController()
    prompts.set(id, { tool, gone })
    await reports
    const reply = await call(payload("PermissionRequest", sessionID, tool), "ask", gone.signal)
    if (!reply?.decision) return
    const { behavior, message } = reply.decision
    // The client that plugins get has no method that can say why.
    await client._client.post({
      url: `/permission/${id}/reply`,
      body: { reply: behavior === "allow" ? "once" : "reject", message },
      headers: { "Content-Type": "application/json" },
    })
  }

  function settled({ requestID, sessionID }) {
    const prompt = prompts.get(requestID)
    if (!prompts.delete(requestID)) return
    prompt.gone.abort()
    report("PermissionSettled", sessionID, prompt.tool)
  }

  function ended(event, session, fields) {
    if (!inTurn || subagents.has(session)) return
    inTurn = false
    report(event, session, fields)
  }

  return {
    "chat.message": async ({ sessionID }, { parts }) => {
      const words = parts.findLast((part) => part.type === "text")
      if (!words || subagents.has(sessionID)) return
      inTurn = true
      const mail = (await report("UserPromptSubmit", sessionID))?.additionalContext
      if (mail) words.text += `\n\n${mail}`
    },
    "tool.execute.after": async ({ tool, sessionID }, result) => {
      const mail = (await report("PostToolUse", sessionID, { tool_name: tool }))?.additionalContext
      if (mail && Array.isArray(result.content)) result.content.push({ type: "text", text: mail })
      else if (mail) result.output += `\n\n${mail}`
    },
    event: async ({ event: { type, properties } }) => {
      const { info, sessionID, error } = properties
      if (type.startsWith("session.") && info?.parentID) subagents.add(info.id)
      if (!interactive) return
      if (type === "permission.asked") ask(properties).catch(() => {})
      if (type === "permission.replied") settled(properties)
      if (type === "message.updated" && info.tokens?.input && !subagents.has(info.sessionID))
        contextTokens = info.tokens.input + info.tokens.cache.read + info.tokens.cache.write
      if (type === "session.error" && error?.data?.statusCode === 429)
        ended("StopFailure", sessionID, { error: "rate_limit" })
      if (type === "session.idle") ended("Stop", sessionID, { context_tokens: contextTokens })
    },
  }
}
