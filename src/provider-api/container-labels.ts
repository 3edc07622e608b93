/** Selects the containers that a platform runs for one of its resources. */
export interface ContainerLabels {
  /** A container must have all of these. */
  required: Record<string, string>;
  /** A container may lack these, but must not have another value. */
  ifPresent: Record<string, string>;
  /** Another installation of the platform uses the same labels, so they only count on the resource's own machine. */
  repeats?: boolean;
}

/** Selects the services of a compose project, without the containers that `docker compose run` leaves behind. */
export function composeProjectLabels(
  project: string,
  ifPresent: Record<string, string> = {},
): ContainerLabels {
  return {
    required: { "com.docker.compose.project": project },
    ifPresent: { "com.docker.compose.oneoff": "False", ...ifPresent },
  };
}

export function matchesLabels(
  labels: Record<string, string>,
  { required, ifPresent }: ContainerLabels,
): boolean {
  return (
    Object.entries(required).every(([key, value]) => labels[key] === value) &&
    Object.entries(ifPresent).every(([key, value]) => (labels[key] ?? value) === value)
  );
}
