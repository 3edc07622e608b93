import { ConfigError, type Environment, type EnvironmentConnection } from "../../config/types.ts";
import { namedVariables } from "../../config/variables.ts";

const USER = "HETZNER_ROBOT_USER";
const PASSWORD = "HETZNER_ROBOT_PASSWORD";

export function fromEnvironment(env: Environment, taken: string[]): EnvironmentConnection[] {
  for (const { variable } of namedVariables(env, USER)) {
    const password = variable.replace(USER, PASSWORD);
    if (!env[password] && !taken.includes(password)) throw missingVariableError(variable, password);
  }

  // A password that the config file names belongs to the connection there, which has its own user.
  const passwords = namedVariables(env, PASSWORD).filter(({ variable }) => !taken.includes(variable));
  return passwords.map(({ variable: password, suffix }) => {
    const variable = password.replace(PASSWORD, USER);
    const user = env[variable]?.trim();
    if (!user) throw missingVariableError(password, variable);
    return {
      variable,
      name: suffix === undefined ? "robot" : `robot-${suffix}`,
      formerName: suffix ?? "robot",
      user,
      credential: { from: "env", name: password },
    };
  });
}

function missingVariableError(present: string, absent: string): ConfigError {
  return new ConfigError(
    `${present} is set, but ${absent} is not, and Robot needs both. Set ${absent}, or unset ${present}.`,
  );
}
