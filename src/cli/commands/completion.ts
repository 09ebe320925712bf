import { LessonsError } from '../../format/errors.ts';
import { defineCommand } from '../command.ts';
import { listCompletions } from '../complete.ts';

// Each script quotes what it inserts, since an id is untrusted text.
const SCRIPTS = new Map(
  Object.entries({
    bash: `_lessons() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    printf -v word %q "$word"
    COMPREPLY+=("$word")
  done < <(lessons completion --after -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _lessons lessons`,
    zsh: `_lessons() {
  local -a found=(\${(f)"$(lessons completion --after -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -- $found; else _files; fi
}
compdef _lessons lessons`,
    fish: `function __lessons_complete
  set -l typing (commandline -ct)
  set -l found (lessons completion --after -- (commandline -opc)[2..] "$typing" 2>/dev/null)
  if set -q found[1]; printf '%s\\n' $found; else; __fish_complete_path "$typing"; end
end
complete -c lessons -f -a '(__lessons_complete)'`,
  }),
);

export default defineCommand({
  argumentRange: [1, Infinity],
  options: { after: { type: 'boolean', hidden: true } },
  examples: [
    ['eval "$(lessons completion bash)"', 'In ~/.bashrc; likewise for zsh, after compinit'],
    ['lessons completion fish | source', 'In config.fish'],
  ],
  async run({ words, after }, out, table) {
    const text = after ? (await listCompletions(words, table)).join('\n') : SCRIPTS.get(words.join(' '));
    if (text === undefined) throw new LessonsError('usage', `Name one of: ${[...SCRIPTS.keys()].join(', ')}`);
    out.result(text, () => text && out.text(text));
  },
});
