// npm's oidc-provider, a real OpenID provider, and a browser that signs in to it.
import { generateKeyPairSync } from "node:crypto";

import { listen } from "./http.js";

const SCOPES = "read write file";

/** A private signing key, as a JWK. */
export function rsaKey(kid) {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...privateKey.export({ format: "jwk" }), kid };
}

/**
 * Starts the provider. It has the client `graph-os` for client credentials, registers others on
 * request, and signs everyone in as `carol`. `useKeys` restarts it, signing with the first key.
 */
export async function oidcProvider(t, { tokenSeconds = 600 } = {}) {
  const { default: Provider } = await import("oidc-provider");
  const secret = "a client secret/with+odd:characters";
  let provider;
  const self = { secret, requests: [], down: false };
  self.issuer = await listen(t, async (request, response) => {
    self.requests.push(request.url);
    if (self.down) return response.writeHead(503).end();
    if (!request.url.startsWith("/interaction/")) return provider.callback()(request, response);
    const { params } = await provider.interactionDetails(request, response);
    const grant = new provider.Grant({ accountId: "carol", clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    grant.addResourceScope(params.resource, params.scope);
    const result = { login: { accountId: "carol" }, consent: { grantId: await grant.save() } };
    await provider.interactionFinished(request, response, result);
  });

  self.useKeys = (keys) => {
    provider = new Provider(self.issuer, {
      jwks: { keys },
      scopes: ["openid", "offline_access", ...SCOPES.split(" ")],
      cookies: { keys: ["for the tests"] },
      findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
      ttl: {
        AccessToken: 600,
        ClientCredentials: tokenSeconds,
        Grant: 600,
        Interaction: 600,
        Session: 600,
        RefreshToken: 600,
      },
      clients: [
        {
          client_id: "graph-os",
          client_secret: secret,
          grant_types: ["client_credentials"],
          response_types: [],
        },
      ],
      features: {
        clientCredentials: { enabled: true },
        devInteractions: { enabled: false },
        registration: { enabled: true },
        resourceIndicators: {
          defaultResource: () => "urn:graph-os",
          useGrantedResource: () => true,
          getResourceServerInfo: () => ({
            scope: SCOPES,
            audience: "graph-os",
            accessTokenFormat: "jwt",
          }),
        },
      },
    });
  };
  self.useKeys([rsaKey("first")]);

  /** The variables that make graph-os trust the provider and get its identity there. */
  self.env = {
    AUTH_JWT_ISSUER: self.issuer,
    AUTH_JWT_AUDIENCE: "graph-os",
    KG_IDENTITY_OAUTH2: JSON.stringify({
      token_url: `${self.issuer}/token`,
      client_id: "graph-os",
      client_secret: "env://CLIENT_SECRET",
      scope: "read",
    }),
    CLIENT_SECRET: secret,
  };

  self.token = async () => {
    const fields = {
      grant_type: "client_credentials",
      scope: "read",
      client_id: "graph-os",
      client_secret: secret,
    };
    const answer = await fetch(`${self.issuer}/token`, {
      method: "POST",
      body: new URLSearchParams(fields),
    });
    return (await answer.json()).access_token;
  };
  return self;
}

/** Follows redirects with cookies while they stay with the provider, and gives the last URL. */
async function browse(start) {
  const cookies = new Map();
  let url = new URL(start);
  while (url.origin === start.origin) {
    const cookie = [...cookies].map((pair) => pair.join("=")).join("; ");
    const page = await fetch(url, { redirect: "manual", headers: { cookie } });
    for (const line of page.headers.getSetCookie()) cookies.set(...line.split(";")[0].split("="));
    if (!page.headers.has("location")) throw new Error(`${page.status}: ${await page.text()}`);
    url = new URL(page.headers.get("location"), url);
  }
  return url;
}

/** The `authProvider` of an MCP client that knows nothing yet. `callback` is where sign-in ended. */
export function newcomer() {
  const redirectUrl = "http://127.0.0.1/callback";
  const kept = {};
  const self = {
    redirectUrl,
    clientMetadata: {
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    redirectToAuthorization: async (url) => (self.callback = await browse(url)),
  };
  for (const name of ["clientInformation", "tokens", "codeVerifier", "discoveryState"]) {
    self[name] = () => kept[name];
    self[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value) => void (kept[name] = value);
  }
  return self;
}
