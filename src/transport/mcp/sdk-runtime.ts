// The build substitutes this for the client SDK's runtime shims, which would load Ajv unnecessarily.
export { CfWorkerJsonSchemaValidator as DefaultJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";

export const CORS_IS_POSSIBLE = false;
