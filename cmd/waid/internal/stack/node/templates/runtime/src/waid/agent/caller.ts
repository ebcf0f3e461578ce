import { createRemoteJWKSet, jwtVerify } from "jose";
import { z } from "zod";
import type { Settings } from "./settings.js";

/** From the least to the most. */
export const roles = ["viewer", "editor", "admin"] as const;

const claims = z.object({
  /** The member's ID, which never changes. Store this, not the name. */
  sub: z.string(),
  member: z.string(),
  /** The member's tenant, which need not be the app's owner. */
  tenant: z.string(),
  role: z.enum(roles),
  /** The one tool that the token is good for. */
  tool: z.string().optional(),
});

export type Caller = z.output<typeof claims>;

/** Makes a function that returns the caller of a token, or throws. */
export function createVerifier(settings: Settings): (token: string) => Promise<Caller> {
  const keys = createRemoteJWKSet(new URL(`${settings.iceUrl}/.well-known/jwks.json`), {
    cacheMaxAge: 300_000,
    cooldownDuration: 1_000,
  });
  return async (token) => {
    const { payload } = await jwtVerify(token, keys, {
      algorithms: ["ES256"],
      issuer: settings.iceUrl,
      audience: settings.mcpUrl,
      requiredClaims: ["exp"],
    });
    // Anyone can sync an app that names this URL, and ICE signs its calls too.
    if (payload.app !== settings.app || payload.mode !== settings.mode) {
      throw new Error(`it is for ${JSON.stringify(payload.app)} in mode ${JSON.stringify(payload.mode)}`);
    }
    return claims.parse(payload);
  };
}
