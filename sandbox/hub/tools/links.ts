import type { Json } from "../model/app-types.ts";
import { resourceNotFound } from "../model/errors.ts";
import { addLink } from "../model/seed.ts";
import { timestamp } from "../model/world.ts";
import { BOOLEAN, type Call, NUMBER, STRING, type Tool, takes, text } from "./tool.ts";

const MAIN = { title: { ...STRING, minLength: 1, maxLength: 20 }, url: STRING };
const EXTRAS = {
  description: { ...STRING, maxLength: 50 },
  iconUrl: STRING,
  isVisibleOnGuestDashboard: BOOLEAN,
};

function given(args: Json, fields: Json): Json {
  return Object.fromEntries(Object.entries(args).filter(([name]) => Object.hasOwn(fields, name)));
}

function edit({ world, args }: Call) {
  const link = world.state.links.find(({ id }) => id === args.linkId);
  if (!link) throw resourceNotFound(`link ${args.linkId}`);
  const blanks = world.settings.blanksLinkFields ? { title: "", url: "" } : {};
  return Object.assign(link, blanks, given(args, { ...MAIN, ...EXTRAS }), { updatedAt: timestamp(world) });
}

export const LINK_TOOLS: Tool[] = [
  {
    name: "hub_list_links",
    description: "Lists the dashboard's links.",
    inputSchema: takes(),
    needs: "read",
    run: ({ world }) => ({ links: world.state.links }),
  },
  {
    name: "hub_create_link",
    description: "Adds a link to the dashboard.",
    inputSchema: takes(MAIN, EXTRAS),
    needs: "write",
    run: ({ world, args }) =>
      addLink(world, { ...given(args, EXTRAS), title: text(args.title), url: text(args.url) }),
  },
  {
    name: "hub_edit_link",
    description: "Changes a link.",
    inputSchema: takes({ linkId: NUMBER }, { ...MAIN, ...EXTRAS }),
    needs: "write",
    run: edit,
  },
  {
    name: "hub_delete_link",
    description: "Removes a link.",
    inputSchema: takes({ linkId: NUMBER }),
    needs: "full",
    run({ world: { state }, args }) {
      state.links = state.links.filter(({ id }) => id !== args.linkId);
    },
  },
];
