// Generated from the operations' schemas by `npm run reference`. Do not edit.
export {};

declare module "../../../src/provider-api/call.ts" {
  interface OperationArgs {
    "exampleproxy.create_route": { domain: string; backend: string };
    "exampleproxy.delete_route": { id: string };
    "exampleproxy.list_routes": Record<string, never>;
  }
}
