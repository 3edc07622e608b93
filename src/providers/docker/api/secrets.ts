import type { Context } from "../../../provider-api/context.ts";
import type { SecretFieldRule } from "../../../redact/redactor.ts";
import { isPlainVariable } from "../../../redact/variables.ts";
import type { ContainerDetail } from "./container-records.ts";

export const isSecretField: SecretFieldRule = (path) => path.at(-1) === "Env";

/** Tells the redactor of a container's secrets, so that they are masked in its log and in error messages. */
export function learnSecrets({ redactor, connection }: Context, container: ContainerDetail): void {
  for (const [name, value] of Object.entries(container.variables))
    if (!isPlainVariable(name, connection.plainEnv)) redactor.learnVariable(name, value);
}
