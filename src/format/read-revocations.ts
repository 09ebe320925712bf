// Reads `revoked` in a registry's lessons.config.json. Clients, builds and `validate` share this reader. It ignores the
// other keys, so that an error in one of them cannot suspend a revocation.
import { posix } from 'node:path';
import { findNodeAtLocation, getNodeValue, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import manifestSchema from '../../schemas/manifest.schema.json' with { type: 'json' };
import { findExceededConfigLimit } from './config-limits.ts';
import type { Diagnostic } from './diagnostic.ts';
import { hasCode, toFailure } from './errors.ts';
import { REGISTRY_CONFIG } from './layout.ts';
import { createLineCounter } from './line-counter.ts';
import { decodeText } from './markdown.ts';
import type { Revocation } from './revocation.ts';
import type { Snapshot } from './snapshot.ts';
import { findClosestMatch } from './suggest.ts';

const { properties: ENTRY_KEYS } = manifestSchema.properties.revoked.items;
const DIGEST = new RegExp(ENTRY_KEYS.digest.pattern);
const RULE = 'invalid-revocation';
const EXAMPLE = 'It looks like this: "revoked": [{ "id": "git/stash", "reason": "Blocks the release script" }]';

export interface ParsedRevocations {
  /** Undefined if the file cannot be parsed, so that the list is unknown. */
  revoked: Revocation[] | undefined;
  /** The line of each entry of `revoked`. */
  lines: number[];
  errors: Diagnostic[];
}

/** Reads the config file at the root of `snapshot` or, for a subdirectory of a commit, the nearest one above it. */
export async function readRevocations(snapshot: Snapshot): Promise<ParsedRevocations> {
  if (snapshot.revoked) return { revoked: snapshot.revoked, lines: [], errors: [] };
  if (snapshot.files.has(REGISTRY_CONFIG)) return readConfigFile(snapshot, REGISTRY_CONFIG);
  const commitSnapshot = await snapshot.enclosing?.load();
  for (let directory = snapshot.enclosing?.subdirectory ?? '.'; commitSnapshot && directory !== '.'; ) {
    directory = posix.dirname(directory);
    const path = posix.join(directory, REGISTRY_CONFIG);
    if (commitSnapshot.files.has(path)) return readConfigFile(commitSnapshot, path);
  }
  return { revoked: [], lines: [], errors: [] };
}

async function readConfigFile(snapshot: Snapshot, path: string): Promise<ParsedRevocations> {
  try {
    return parseRevocations(decodeText(await snapshot.read(path)), path);
  } catch (error) {
    if (!hasCode(error, 'too-large', 'not-a-file')) throw error;
    return { revoked: undefined, lines: [], errors: [createError(path, 1, toFailure(error).message)] };
  }
}

function createError(file: string, line: number, message: string, remedy = EXAMPLE): Diagnostic {
  return { file, line, rule: RULE, severity: 'error', message, text: '', remedy };
}

export function parseRevocations(text: string, file: string): ParsedRevocations {
  const exceededLimit = findExceededConfigLimit(text);
  if (exceededLimit)
    return { revoked: undefined, lines: [], errors: [createError(file, 1, `The file ${exceededLimit}`)] };
  const getLine = createLineCounter(text);
  const syntaxErrors: ParseError[] = [];
  const root = parseTree(text, syntaxErrors, { allowTrailingComma: true, allowEmptyContent: true });
  const rejectFile = (offset: number, message: string): ParsedRevocations => {
    return { revoked: undefined, lines: [], errors: [createError(file, getLine(offset), message)] };
  };
  if (syntaxErrors[0])
    return rejectFile(syntaxErrors[0].offset, `The file is not JSON: ${printParseErrorCode(syntaxErrors[0].error)}`);
  if (root && root.type !== 'object') return rejectFile(root.offset, 'The file must contain an object');

  const parsed = { revoked: [] as Revocation[], lines: [] as number[], errors: [] as Diagnostic[] };
  // A merge of two branches can leave the key twice, and both lists count.
  for (const [key, list] of root?.children?.map(({ children = [] }) => children) ?? []) {
    if (!key || !list || !findClosestMatch(key.value, ['revoked'])) continue;
    if (key.value !== 'revoked') return rejectFile(key.offset, `Unknown key "${key.value}". Did you mean "revoked"?`);
    if (list.type !== 'array') return rejectFile(list.offset, `"revoked" must be a list, received ${list.type}`);
    for (const node of list.children ?? []) {
      const line = getLine((findNodeAtLocation(node, ['id']) ?? node).offset);
      const report = (message: string, remedy?: string): void =>
        void parsed.errors.push(createError(file, line, message, remedy));
      const revocation = parseEntry(node.type === 'object' ? getNodeValue(node) : {}, report);
      if (!revocation) continue;
      parsed.revoked.push(revocation);
      parsed.lines.push(line);
    }
  }
  return parsed;
}

/** Returns undefined if it is unclear which versions `entry` names. An entry with any other error still applies. */
function parseEntry(
  { id, digest, reason, ...unknown }: Record<string, unknown>,
  report: (message: string, remedy?: string) => void,
): Revocation | undefined {
  if (typeof id !== 'string' || !id.trim()) return void report('A revocation without an "id" is ignored');
  const subject = `The revocation of ${JSON.stringify(id)}`;
  if (digest !== undefined && !(typeof digest === 'string' && DIGEST.test(digest))) {
    const message = `${subject} is ignored: "digest" must be sha256: and 64 hex digits, received ${JSON.stringify(digest)}`;
    return void report(message, 'Copy the digest from `lessons show ID`.');
  }
  for (const key of Object.keys(unknown)) {
    if (findClosestMatch(key, ['digest', 'digests', 'version', 'commit', 'type']))
      return void report(`${subject} is ignored: unknown key "${key}"`, 'Name one version with "digest".');
    report(`${subject} has the unknown key "${key}"`);
  }
  const reasonText = typeof reason === 'string' ? reason.replace(/[\p{Cc}\s]+/gu, ' ').trim() : '';
  const { maxLength } = ENTRY_KEYS.reason;
  if (!reasonText) report(`${subject} has no "reason"`);
  if (reasonText.length > maxLength) report(`${subject} has a "reason" of over ${maxLength} characters`);
  return { id: id.trim(), ...(digest && { digest }), reason: reasonText.slice(0, maxLength) || 'No reason was given' };
}
