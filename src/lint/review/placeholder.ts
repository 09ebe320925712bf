import type { Problem } from '../../format/diagnostic.ts';
import { getMainFile } from '../../format/layout.ts';
import { getProseLines, type ReviewSubject, type TextFile } from './review-rule.ts';

// Only a placeholder for a whole line or value counts, because items often discuss to-dos and contain templates.
const LEAD = String.raw`^[\s#>*-]*(?:(?:name|title|description|keywords): *["'[]*)?`;
const MARKERS = [
  String.raw`(?:TODO|TBD|FIXME)(?::|[.\]"']*\s*$)`,
  String.raw`[[<](?:TODO|TBD|FIXME)\b(?![^\]]*\]\()`,
  String.raw`[Ll]orem ipsum\b`,
  String.raw`Replace (?:this )?with (?:a |the |your )?description\b`,
  String.raw`["']?keyword-?[12]\b`,
];
const PLACEHOLDER = new RegExp(`${LEAD}(?:${MARKERS.join('|')})|^description: *["']?(?:<[^<>]+>|\\{\\{.+\\}\\})["']?$`);

export function* checkPlaceholders({ path, text }: TextFile, { found }: ReviewSubject): Iterable<Problem> {
  if (path !== getMainFile(found).path) return;
  for (const [index, line] of getProseLines(text).entries()) {
    if (!PLACEHOLDER.test(line)) continue;
    yield {
      rule: 'placeholder',
      severity: 'warning',
      line: index + 1,
      message: 'This placeholder was never filled in',
      remedy: 'Write the text, or delete the line.',
    };
  }
}
