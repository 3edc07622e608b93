// Generated from the operations' schemas by `npm run reference`. Do not edit.
export {};

declare module "../../../src/provider-api/call.ts" {
  interface OperationArgs {
    "exampledns.list_zones": Record<string, never>;
    "exampledns.set_record": { zone: string; name: string; type: "A" | "AAAA" | "CNAME"; values: Array<string> };
  }
}
