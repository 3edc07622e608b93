import {
  acceptedContent,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  createRequestStateCodec,
  inputRequired,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { isJsonObject } from "../core/result.ts";

interface Asked {
  change: string;
}

export type StateCodec = ReturnType<typeof createRequestStateCodec<Asked>>;

/** Signs the id of the plan that awaits approval. Created lazily, since loading Web Crypto slows start-up. */
export function stateCodec(key: string | Uint8Array): StateCodec {
  let made: StateCodec | undefined;
  const codec = () => {
    made ??= createRequestStateCodec<Asked>({ key, ttlSeconds: 600 });
    return made;
  };
  return { mint: (...args) => codec().mint(...args), verify: (...args) => codec().verify(...args) };
}

export function canShowForms(capabilities: unknown): boolean {
  const elicitation = isJsonObject(capabilities) ? capabilities.elicitation : undefined;
  // An empty object means forms, as it did before there were other modes.
  return isJsonObject(elicitation) && (elicitation.form !== undefined || elicitation.url === undefined);
}

/**
 * Asks a person about a plan, by elicitation. The call is answered with the question,
 * and then runs again from its start with the person's answer.
 */
export class Approval {
  private open: { change: string; question: string } | undefined;

  /**
   * `negotiated` holds an older client's capabilities from its handshake. A newer client sends them with each request.
   */
  constructor(
    private readonly context: ServerContext,
    private readonly negotiated: ClientCapabilities | undefined,
    private readonly codec: StateCodec,
  ) {}

  ask(change: string, question: string): boolean {
    const { mcpReq } = this.context;
    // Accept an answer only with signed proof that the question was about this plan.
    if (mcpReq.requestState<Asked>()?.change === change) {
      return acceptedContent(mcpReq.inputResponses, "approval")?.approve === true;
    }
    if (this.clientCanAsk()) this.open = { change, question };
    return false;
  }

  async unansweredQuestion() {
    if (!this.open) return undefined;
    const approval = inputRequired.elicit({
      message: this.open.question,
      requestedSchema: {
        type: "object",
        properties: { approve: { type: "boolean", title: "Run this plan" } },
        required: ["approve"],
      },
    });
    return inputRequired({
      inputRequests: { approval },
      requestState: await this.codec.mint({ change: this.open.change }),
    });
  }

  private clientCanAsk(): boolean {
    const envelope: unknown = this.context.mcpReq.envelope;
    const declared = isJsonObject(envelope) ? envelope[CLIENT_CAPABILITIES_META_KEY] : undefined;
    return canShowForms(declared ?? this.negotiated);
  }
}
