import { readFileSync } from 'node:fs';
import type { Agent, request } from 'node:http';
import { BlockList, isIP } from 'node:net';
import { homedir } from 'node:os';
import { unescape as decode } from 'node:querystring';
import { LessonsError } from '../../format/errors.ts';
import { type GitSettings, getSetting, readHttpSettings } from '../git/settings.ts';
import { getIdleTimeoutMs } from '../timeout.ts';

/** The connection settings for one origin. */
export interface Route {
  request: typeof request;
  agent: Agent;
  ca: string[] | undefined;
  /** The proxy's host, for error messages. */
  proxy: string | undefined;
}

// Node's default of 250 ms per address makes every host with several addresses unreachable on a slow link.
const AGENT_OPTIONS = { keepAlive: true, autoSelectFamilyAttemptTimeout: 2500 };

export async function resolveRoute(url: URL, allSettings: GitSettings): Promise<Route> {
  const settings = await readHttpSettings(allSettings, url.href);
  const proxy = resolveProxy(url, settings);
  const isSecure = url.protocol === 'https:';
  const caFile = process.env.GIT_SSL_CAINFO || getSetting(settings, 'http.sslcainfo');
  const ca = caFile && (isSecure || proxy?.protocol === 'https:') ? await readCaCertificates(caFile) : undefined;
  const { request, Agent } = isSecure ? await import('node:https') : await import('node:http');
  if (!proxy) return { request, agent: new Agent(AGENT_OPTIONS), ca, proxy };
  // Destroying a request does not close its socket to an unresponsive proxy; the socket timeout does.
  const options = { ...AGENT_OPTIONS, ca, timeout: getIdleTimeoutMs() + 100 };
  const agent = isSecure
    ? new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options)
    : new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options);
  return { request, agent, ca, proxy: proxy.host };
}

/** As in git, `http.proxy` overrides the environment, and NO_PROXY overrides both. */
export function getProxySetting(url: URL, httpSettings: GitSettings): string | undefined {
  const getVariable = (name: string): string | undefined => process.env[name] || process.env[name.toUpperCase()];
  const setting =
    getSetting(httpSettings, 'http.proxy') ??
    (getVariable(`${url.protocol.slice(0, -1)}_proxy`) || getVariable('all_proxy'));
  return setting && !matchesNoProxy(url, getVariable('no_proxy') ?? '') ? setting : undefined;
}

function resolveProxy(url: URL, httpSettings: GitSettings): URL | undefined {
  const proxySetting = getProxySetting(url, httpSettings);
  if (!proxySetting) return undefined;
  const address = proxySetting.includes('://') ? proxySetting : `http://${proxySetting}`;
  if (!/^https?:/i.test(address) || !URL.canParse(address)) {
    const hint = "Check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and git's http.proxy.";
    throw new LessonsError('proxy', 'The proxy setting is not an http:// or https:// URL', { hint });
  }

  const proxy = new URL(address);
  // The proxy agents throw on a % that starts no escape sequence; git treats it as a literal.
  for (const part of ['username', 'password'] as const) proxy[part] = encodeURIComponent(decode(proxy[part]));
  return proxy;
}

function matchesNoProxy({ hostname, port, protocol }: URL, noProxyList: string): boolean {
  const bareHostname = hostname.replace(/^\[|\]$/g, '');
  const names = [bareHostname, hostname, `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`];
  return (noProxyList.toLowerCase().match(/[^\s,]+/g) ?? []).some((entry) => {
    const domain = entry.replace(/^\*?\./, '');
    return entry === '*' || isInSubnet(bareHostname, entry) || names.some((name) => `.${name}`.endsWith(`.${domain}`));
  });
}

function isInSubnet(address: string, range: string): boolean {
  const [network = '', bits] = range.split('/');
  const family = isIP(address) === 6 ? 'ipv6' : 'ipv4';
  const subnet = new BlockList();
  try {
    subnet.addSubnet(network, Number(bits || Number.NaN), family);
    return subnet.check(address, family);
  } catch {
    return false;
  }
}

/** The `ca` option replaces Node's root certificates, so the result includes them. */
async function readCaCertificates(caFile: string): Promise<string[]> {
  const { rootCertificates } = await import('node:tls');
  const files = [caFile.replace(/^~(?=\/)/, homedir), process.env.NODE_EXTRA_CA_CERTS ?? ''].filter(Boolean);
  try {
    return [...rootCertificates, ...files.map((file) => readFileSync(file, 'utf8'))];
  } catch (cause) {
    throw new LessonsError('certificate', `Cannot read the certificate file: ${(cause as Error).message}`, {
      hint: "Check GIT_SSL_CAINFO, NODE_EXTRA_CA_CERTS and git's http.sslCAInfo.",
      cause,
    });
  }
}
