import { expect, test } from 'vitest';
import { compileIndex } from '../../src/match/index/compile.ts';
import { matchIndex, TriggerIndex } from '../../src/match/index/read.ts';
import { matchEntries } from '../../src/match/match.ts';
import { readStarterLessons } from './starter-lessons.ts';
import { createIndexSource, createMatchInput, createShellCall } from './support.ts';

const starterEntries = readStarterLessons().map(({ item }) => ({ item, data: null }));
const starterIndex = new TriggerIndex(createIndexSource(compileIndex(starterEntries)));

test.each([
  'git status',
  'npm test',
  'python -m pytest x',
  'python3 reproduce.py',
  'cd src && grep -rn foo .',
  'pip install requests | head -3',
  "cat > f.py <<'EOF'\nprint(1)\nEOF",
  "cat << 'EOF' > f.js\nconsole.log(1);\nEOF",
])('the starter index has no candidate for %j', (line) => {
  const positions = starterIndex.candidates([{ ...createShellCall(line), cwd: '/project' }]);
  expect(positions.map((position) => starterEntries[position].item.id)).toEqual([]);
});

const CONTENT_RULE = { path: '*.js', content: 'network idle' };

test.each([
  [CONTENT_RULE, 'cat > a.js <<EOF\nnetwork idle\nEOF'],
  [CONTENT_RULE, 'echo net"work" \'idle\' | tee a.js'],
  [CONTENT_RULE, 'A=work; echo "net$A idle" > a.js'],
  [CONTENT_RULE, 'A=idle; echo "network $A" > a.js'],
  [CONTENT_RULE, '{ echo -n net; echo work idle; } > a.js'],
  [CONTENT_RULE, "printf 'net%s idle' work > a.js"],
  [{ path: '*.js', content: 'a\\\\?b\\sidle' }, "echo -e 'a\\\\b\\tidle' > a.js"],
  [{ regex: 'make\\s+deploy' }, 'make # all\ndeploy'],
  [{ regex: 'make ""deploy', ignoreQuoted: true }, 'make "all"deploy'],
  [{ regex: '<< EOF' }, 'cat << EOF\ntext\nEOF'],
])('the index agrees with a linear scan that %j matches %j', async (rule, line) => {
  const entries = [createMatchInput({ calls: [rule] })];
  const calls = [{ ...createShellCall(line), cwd: '/project' }];
  expect((await matchEntries(entries, calls)).matches).toHaveLength(1);
  expect((await matchIndex(createIndexSource(compileIndex(entries)), calls)).matches).toHaveLength(1);
});
