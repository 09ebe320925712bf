import { expect, test } from 'vitest';
import schema from '../../schemas/lesson.schema.json' with { type: 'json' };
import { CONDITION_KEYS, describeRule, listConditions } from '../../src/match/conditions/index.ts';

test('every key of a call rule is a condition or a modifier', () => {
  const schemaKeys = Object.keys(schema.definitions.callRule.properties);
  expect([...CONDITION_KEYS, 'ignoreQuoted', 'unless'].sort()).toEqual(schemaKeys.sort());
});

test('a description has every condition and exception, each passed through `formatCode`', () => {
  const rule = { tool: 'write', path: '*.py', content: 'eval', unless: ['a', 'b', 'c'] };
  expect(describeRule(rule, (text) => `<${text}>`)).toBe(
    'touches a file that matches <*.py> and writes text that matches <eval> and uses the <write> tool, unless that also matches <a>, <b> or <c>',
  );
});

test.each([
  [{ command: 'git' }, { command: 'git push' }, true],
  [{ command: 'git' }, { command: 'gitk' }, false],
  [{ command: 'git push' }, { command: 'git' }, false],
  [{ regex: 'x' }, { regex: 'x', ignoreQuoted: true }, true],
  [{ regex: 'x', ignoreQuoted: true }, { regex: 'x' }, false],
  [{ path: 'a' }, { path: 'a', content: 'x' }, true],
  [{ path: 'a' }, { path: 'a', command: 'rm' }, false],
  [{ tool: 'write' }, { path: 'a' }, false],
  [{ content: 'x' }, { content: 'y' }, false],
])('%j covers %j: %s', (rule, other, expected) => {
  expect(listConditions(rule)[0].covers(other)).toBe(expected);
});
