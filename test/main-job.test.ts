import { describe, expect, test } from "vitest";
import { caddyPrograms, startBackend, startCaddy } from "./support/caddy.ts";
import { connectMcp, REVISIONS } from "./support/program.ts";
import { rowsOf, scratchDir } from "./support/stack.ts";

describe.skipIf(caddyPrograms.length === 0)("the main job", () => {
  const cases = caddyPrograms.flatMap((caddy) =>
    REVISIONS.map((revision) => [caddy.version, revision, caddy]),
  );

  test.each(cases)(
    "on Caddy %s over revision %s: find, expose, fetch, undo",
    async (_, revision, program) => {
      const [shop, blog] = [await startBackend("the shop"), await startBackend("the blog")];
      const caddy = await startCaddy(program, {
        caddyfile: ({ port }) => `
        http://shop.test:${port} {
          reverse_proxy ${shop.address}
        }
        http://old.test:${port} {
          redir https://shop.test{uri} permanent
        }
        :${port} {
          respond "nothing here" 404
        }
      `,
      });
      const before = await caddy.config();
      const { call } = await connectMcp(
        {
          HOME: scratchDir(),
          CADDY_ADMIN_URL: caddy.adminUrl,
          STACKHAND_CADDYFILE: caddy.file,
          STACKHAND_CAPABILITY: "write",
        },
        { revision },
      );

      const sites = await call("find", { kind: "site" });
      expect(
        rowsOf(sites.data)
          .flatMap((site) => site.domains)
          .sort(),
      ).toEqual(["old.test", "shop.test"]);

      const exposed = await call("expose", { domain: "blog.test", to: blog.address });
      expect(exposed).toMatchObject({
        outcome: "ok",
        verification: "confirmed",
        undoable: true,
        isError: false,
      });
      await caddy.reload();
      expect(await caddy.fetch("blog.test")).toMatchObject({ status: 200, text: "the blog" });
      expect((await call("get", { target: "blog.test" })).data.ref).toBe(exposed.data.ref);

      const undo = exposed.next.find(({ tool }) => tool === "undo");
      expect(await call(undo.tool, undo.args)).toMatchObject({ outcome: "ok", verification: "confirmed" });
      expect(await caddy.config()).toEqual(before);
      expect(await caddy.fetch("blog.test")).toMatchObject({ status: 404, text: "nothing here" });
      expect(await caddy.fetch("shop.test")).toMatchObject({ status: 200, text: "the shop" });
    },
  );
});
