import * as z from "zod";
import { action } from "../builders/action.ts";
import { create } from "../builders/create.ts";
import { sameRule } from "../builders/fields.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { findRow, type ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { dangerOnChange } from "./rows.ts";

const since = "4.3.0";
const keywords = "bucket object storage offsite backup target minio r2 b2";
const redirect = dangerOnChange("Every backup that uses this storage goes elsewhere, or stops arriving.");

const storages: ResourceType = {
  noun: "S3 storage",
  param: "uuid",
  since,
  list: "GET /s3-storages",
  get: "GET /s3-storages/{uuid}",
  fields: {
    ...sameRule("endpoint bucket region", redirect),
    ...sameRule("key secret", { ...redirect, secret: true }),
    is_usable: {
      danger: ({ before, after }) => Boolean(before) && !after && "Backups may stop being copied to it.",
    },
  },
};

/** Validation is a write, since Coolify stores the result and connects to an address that a caller chose. */
const validateStorage = action(storages, {
  id: "validate_s3_storage",
  summary: "Test that Coolify can reach an S3 storage with its credentials",
  keywords: `${keywords} check connection`,
  route: "POST /s3-storages/{uuid}/validate",
  since,
  memo: z.null(),
  plan: () => ({ title: "validate %", memo: null }),
  async check(context, { state: { name, args }, receipt }) {
    // Reading the row also teaches the redactor the credentials, which the provider's error message may quote.
    const data = { is_usable: (await findRow(context, storages, args))?.is_usable };
    if (typeof receipt?.valid !== "boolean") {
      return { status: "unavailable", message: `The result of testing the ${name} is not known.`, data };
    }
    if (receipt.valid) return { status: "confirmed", message: `The ${name} works.`, data };
    return {
      status: "failed",
      message: `The ${name} does not work. Check its endpoint, bucket, region, key and secret.`,
      data: { ...data, untrusted_log: receipt.message },
    };
  },
});

export const s3Operations = [
  read({
    id: "list_s3_storages",
    summary: "List the S3 buckets that backups can be copied to",
    keywords,
    route: "GET /s3-storages",
    since,
    columns: ["uuid", "name", "endpoint", "bucket", "region", "is_usable"],
  }),
  read({
    id: "get_s3_storage",
    summary: "Get one S3 storage's settings",
    keywords,
    route: "GET /s3-storages/{uuid}",
    resourceType: storages,
  }),
  create(storages, {
    id: "create_s3_storage",
    summary: "Add an S3 bucket that backups can be copied to",
    keywords,
    route: "POST /s3-storages",
    since,
    danger: "Whoever holds this bucket can read every backup that is then sent to it.",
    undoneBy: "delete_s3_storage",
    outcome: () => ({ message: "coolify.validate_s3_storage tests it." }),
  }),
  update(storages, {
    id: "update_s3_storage",
    summary: "Change an S3 storage's name, address or credentials",
    keywords: `${keywords} rotate`,
    route: "PATCH /s3-storages/{uuid}",
    since,
  }),
  validateStorage,
  remove(storages, {
    id: "delete_s3_storage",
    summary: "Remove an S3 storage from Coolify",
    keywords,
    route: "DELETE /s3-storages/{uuid}",
    since,
    danger: "Every backup schedule that uses it stops making off-site copies.",
    // Coolify does not show which schedules use a storage, so an undo cannot know that it is unused.
    losesData: true,
  }),
];
