import { type Prompt, ProtocolError, ProtocolErrorCode } from "@modelcontextprotocol/server";

interface Template extends Prompt {
  /** `target` is already quoted. */
  text(target: string): string;
}

const ASK_FIRST = "Change nothing. End with the cause, the evidence, and the call that would fix it.";
const application = [{ name: "application", description: "A name, domain or ref", required: true }];

const TEMPLATES: Template[] = [
  {
    name: "troubleshoot_application",
    description: "Find out why an application does not work",
    arguments: application,
    text: (target) =>
      `Find out why the application ${target} does not work. Call diagnose, then read the logs that it points to. ${ASK_FIRST}`,
  },
  {
    name: "explain_failed_deploy",
    description: "Explain why an application's last deployment failed",
    arguments: application,
    text: (target) =>
      `Explain why the last deployment of ${target} failed. Read its history with get, and logs with source "build". Say whether the earlier version still serves. ${ASK_FIRST}`,
  },
  {
    name: "estate_health",
    description: "Check the whole stack, and rank what needs attention",
    text: () =>
      "Check the whole stack: call diagnose with no target. Say what needs attention, and name whatever could not be checked. Change nothing.",
  },
];

export function listPrompts() {
  return { prompts: TEMPLATES.map(({ text: _, ...prompt }) => prompt) };
}

export function getPrompt(name: string, args: Record<string, string> = {}) {
  const template = TEMPLATES.find((each) => each.name === name);
  if (!template) {
    const names = TEMPLATES.map((each) => each.name).join(", ");
    throw new ProtocolError(
      ProtocolErrorCode.InvalidParams,
      `There is no such prompt. The prompts are: ${names}.`,
    );
  }
  if (template.arguments && !args.application) {
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'Pass "application": a name, domain or ref.');
  }
  const text = template.text(JSON.stringify(args.application ?? ""));
  return {
    description: template.description,
    messages: [{ role: "user" as const, content: { type: "text" as const, text } }],
  };
}
