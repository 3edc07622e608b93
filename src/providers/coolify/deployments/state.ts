import * as z from "zod";
import { storedCheck } from "../../../provider-api/stored.ts";
import { storedContainers } from "../../../provider-kit/containers/witness.ts";
import { storedWatch } from "../api/watch.ts";
import { storedSnapshot } from "../lifecycle/transition.ts";

/** An application as it was before a deployment was requested. */
const baseline = z.object({
  uuid: z.string(),
  name: z.string(),
  /** The row number of the newest deployment, or 0. A deployment with a higher number came later. */
  newest: z.number(),
  /** The version of the last finished deployment: a commit, or an image's tag. */
  lastCommit: z.string().optional(),
  /** The version to roll back to: `lastCommit`, if the application was up on it and Coolify can deploy it again. */
  previous: z.string().optional(),
  /** The steps after the deployment put `previous` back if it fails. */
  rollsBackOnFailure: z.boolean().optional(),
  wasUp: z.boolean().optional(),
  containers: storedContainers.optional(),
  /** The purpose of the deployment is to apply changed variables. */
  forVariables: z.boolean().optional(),
  /** The application was updated after the start of a deployment that is still in progress. */
  changedMidway: z.boolean().optional(),
  /** The deployment releases no new commit. */
  sameCode: z.boolean().optional(),
  /** How to stay on the running commit, since Coolify's own start, restart and deploy take the head of the branch. */
  keeps: z.object({ commit: z.string(), by: z.enum(["rollback", "pin"]) }).optional(),
});
export type Baseline = z.infer<typeof baseline>;

export const deploymentState = z.object({ ...baseline.shape, ...storedSnapshot.shape });
export type DeploymentState = z.infer<typeof deploymentState>;

export const storedProgress = storedWatch.extend({
  deployment: z.string().optional(),
  /** Coolify dropped the request, because an identical deployment was under way. */
  skipped: z.boolean().optional(),
  /** The identical deployment was requested before the settings or variables last changed. */
  outdated: z.boolean().optional(),
  /** The deployed version: a commit, or an image's tag. */
  commit: z.string().optional(),
  /** When the new container was in place, by Coolify's clock. */
  finishedUpstream: z.string().optional(),
  /** When the deployment was first seen finished, by our clock. */
  seenFinishedAt: z.number().optional(),
  /** When the post-deployment command and the additional servers were also seen finished, by our clock. */
  finishedAt: z.number().optional(),
  /** The problems with the compose file, the post-deployment command and the additional servers. */
  faults: z.array(storedCheck).optional(),
  /** The deployment ended without replacing any container. */
  abandoned: z.boolean().optional(),
});
export type Progress = z.infer<typeof storedProgress>;

export const storedDeployment = { state: deploymentState, receipt: storedProgress };
