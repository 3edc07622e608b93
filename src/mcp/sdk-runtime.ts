// The build substitutes this for the SDK's runtime shims. Loading Ajv, and importing `node:process` as a module, would
// each add about a tenth to the time that the server takes to start.
export { CfWorkerJsonSchemaValidator as DefaultJsonSchemaValidator } from "@modelcontextprotocol/server/validators/cf-worker";

export const { process } = globalThis;
