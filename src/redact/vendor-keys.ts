// Keys with a vendor's prefix, found by the rules of secretlint's recommended preset. The rules are run directly:
// secretlint's own runner compares every finding with every other, and keeps profiling marks for the life of the process.
import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { SecretMatch } from './pattern.ts';
import { isPlaceholder } from './values.ts';

// `filter-comments` lets a comment in the text disable checking. `basicauth` and `database-connection-string` match a
// whole URL, where url-passwords.ts matches only the password. `gcp` reads key files from disk.
const EXCLUDED_RULES = /-(filter-comments|basicauth|database-connection-string|gcp)$/;
// An AWS account id is not secret. The x-oauth range starts at the line's first URL; credentials.ts matches only the token.
const IGNORED_MESSAGES = ['AWSAccountID', 'PackageJSON_xOauthToken'];

type Rule = (typeof rules)[number];
type Context = Parameters<Rule['create']>[0];
type Source = Parameters<NonNullable<ReturnType<Rule['create']>['file']>>[0];

interface Report {
  /** Each rule gives the key as its first value. */
  message: [id: string, values: Record<string, string>];
  range: [number, number];
}

export async function findVendorKeys(content: string): Promise<SecretMatch[]> {
  const matches: SecretMatch[] = [];
  const report = ({ message: [id, values], range }: Report): void => {
    const [key = ''] = Object.values(values);
    if (IGNORED_MESSAGES.includes(id) || isPlaceholder(key)) return;
    // The range of an AWS secret starts at the setting's name.
    const start = content.indexOf(key, range[0]);
    matches.push({ kind: 'credential', start, end: start + key.length });
  };
  const translate = (...message: unknown[]): unknown[] => message;
  const context = { createTranslator: () => translate, report } as unknown as Context;
  for (const rule of rules.filter(({ meta }) => !EXCLUDED_RULES.test(meta.id)))
    await rule.create(context, { enableIDScanRule: true }).file?.({ content } as Source);
  return matches;
}
