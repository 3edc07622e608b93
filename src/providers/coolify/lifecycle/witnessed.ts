import type { Context } from "../../../provider-api/context.ts";
import type { Check } from "../../../provider-api/write.ts";
import { checkStart, judgeWithoutWitness, type Start } from "../../../provider-kit/containers/start.ts";
import {
  isActive,
  nameContainers,
  readWitness,
  type Witness,
} from "../../../provider-kit/containers/witness.ts";
import { containerQueryOf, coversWorkload } from "../api/containers.ts";
import { COMMIT } from "../api/deployments.ts";
import { isUp, statusOf } from "../api/status.ts";
import type { Watch } from "../api/watch.ts";
import { imageOf, isBuiltFromGit, type Workload } from "../api/workloads.ts";
import { learnSecrets } from "../logs/secrets.ts";
import { describeInconclusive, judgeDownSigns, type Started } from "./signs.ts";
import { pageProvesUp, probeSite } from "./site.ts";

/** Checks once, by its containers, whether a workload has come up. Undefined if no Docker connection can tell. */
export async function checkByContainers(
  context: Context,
  started: Started,
  before: Watch,
): Promise<Check<Watch> | undefined> {
  const { kind, row, since, version, replaces = "all" } = started;
  const witness = await readWitness(context, containerQueryOf(row), started.containers);
  if (!witness) {
    const doubt = judgeWithoutWitness(context, row.name, before.containers);
    return doubt && { ...doubt, receipt: before };
  }

  const isFinished = kind === "application" || replaces === "none";
  const sawNewContainer = before.sawNewContainer || witness.containers.some(({ isNew }) => isNew);
  const site =
    isFinished || sawNewContainer ? (before.unreachable ?? (await probeSite(context, row))) : undefined;
  const isServing = pageProvesUp(row, site);
  const start: Start = {
    name: row.name,
    target: context.ref(kind, row.uuid),
    since,
    isFinished,
    replaces,
    isServing,
    learnSecrets: context.permits(`coolify.get_${kind}_logs`)
      ? () => learnSecrets(context, kind, row)
      : undefined,
  };
  const {
    containers: found,
    watch,
    ...verdict
  } = await checkStart(context, witness, start, before.containers);
  // A page without a container means that the labels do not find the one that serves.
  if (isServing && witness.containers.length === 0) return undefined;
  if (found === "running" && !coversWorkload(row, witness.containers)) return undefined;

  const siteFails = found === "running" && (site?.state === "down" || site?.state === "error");
  const receipt: Watch = {
    ...before,
    sawNewContainer,
    upSince: undefined,
    containers: siteFails ? { ...watch, up: undefined } : watch,
    doubtedSince: siteFails ? (before.doubtedSince ?? Date.now()) : before.doubtedSince,
    unreachable: site?.state === "unreachable" ? site : before.unreachable,
  };
  const check = { ...verdict, receipt, unchecked: describeInconclusive(site) };
  if (siteFails) {
    const judgement = judgeDownSigns(context, started, {
      status: "up",
      site,
      downSigns: [site.seen],
      watch: receipt,
    });
    const running = nameContainers(witness.containers.filter(isActive));
    return { ...check, ...judgement, message: `${judgement.message} Docker shows ${running} running.` };
  }
  const isConfirmed = verdict.status === "confirmed";
  const wrongImage = isConfirmed && version && findOtherVersion(row, witness, version);
  if (wrongImage) return { ...check, status: "mismatch", message: wrongImage };
  const sentences = [
    verdict.message,
    site?.state === "answers" && `${site.seen}.`,
    isConfirmed && !isUp(row) && `Coolify's own status lags, and still reads ${statusOf(row)}.`,
  ];
  return { ...check, message: sentences.filter(Boolean).join(" ") };
}

/** Describes a running container whose image is not of the deployed tag or commit. */
function findOtherVersion(row: Workload, { containers }: Witness, version: string): string | undefined {
  const other = containers.filter(isActive).find(({ image }) => {
    // Coolify stores a digest as the tag of `name@sha256`, or as the tag `sha256-…`.
    if (imageOf(row))
      return ![image, image.replace("@sha256:", ":sha256-")].some((name) => name.endsWith(`:${version}`));
    // Coolify tags the images that it builds with the commit. A compose file may also name images that others built.
    const tag = image.slice(image.lastIndexOf(":") + 1);
    const isBuilt = isBuiltFromGit(row) && (row.build_pack !== "dockercompose" || image.startsWith(row.uuid));
    return (
      isBuilt &&
      COMMIT.test(tag) &&
      COMMIT.test(version) &&
      !tag.startsWith(version) &&
      !version.startsWith(tag)
    );
  });
  return (
    other && `"${row.name}" does not run ${version}: ${nameContainers([other])} has the image ${other.image}.`
  );
}
