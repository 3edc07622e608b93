import { noText, timestamp, timestamps } from "./columns.ts";

export function rootTeam(now: number) {
  return {
    id: 0,
    name: "Root Team",
    description: noText,
    personal_team: true,
    show_boarding: false,
    custom_server_limit: noText,
    ...timestamps(now),
  };
}

export function newMember(id: number, name: string, email: string, now: number) {
  return {
    id,
    name,
    email,
    email_verified_at: timestamp(now),
    two_factor_confirmed_at: noText,
    force_password_reset: false,
    marketing_emails: false,
    ...timestamps(now),
  };
}

export type Team = ReturnType<typeof rootTeam>;
export type Member = ReturnType<typeof newMember>;
