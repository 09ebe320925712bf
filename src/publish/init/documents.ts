// The example items and contributor documents that `init` writes to a new registry.
export const EXAMPLE_LESSON = `---
description: chmod 777 hides a permission problem and gives every user write access
kind: pitfall
tags: [tool:shell]
match:
  calls:
    - command: chmod 777
examples:
  fires:
    - chmod 777 uploads
    - cd app && sudo chmod -R 777 storage
  quiet:
    - chmod +x deploy.sh
    - echo "chmod 777"
---
# Grant only the permission that is missing

\`chmod 777\` lets every user of the machine modify and execute the file. Identify the missing permission with \`ls -ld PATH\` and
\`id\`, then grant only that: \`chmod u+x FILE\`, or \`chown\` to the user that runs the program.
`;

export const EXAMPLE_SKILL = `---
name: write-a-lesson
description: Record a mistake that was just fixed as a lesson for the team. Use when asked to write a lesson.
---
# Write a lesson

1. Run \`lessons search\` with the error or the command. If a lesson already covers it, edit that lesson.
2. State the rule in the first sentence, then the reason, then the command that works.
3. Choose the narrowest trigger that matches the mistake: \`match.calls\` for a command, \`match.errors\` for a message.
4. Under \`examples\`, list a command that must fire the lesson and a similar one that must not.
5. Save it in \`~/.agents/lessons/\`, and run \`lessons validate\` and \`lessons test\` on the file.
6. Ask the user before sharing it with \`lessons propose ID\`.
`;

export const CONTRIBUTING = `# Contributing

This repository contains the lessons and skills of our coding agents. After a merge, \`lessons sync\` installs the change on each
machine. An agent receives a lesson when one of its triggers matches a prompt, a tool call or an error.

## Contribute without a clone

\`\`\`sh
lessons sync URL --updates auto   # once, with this repository's URL
lessons add                       # write a lesson, or edit a synced one in ~/.agents
lessons propose ID                # preview the change and open a pull request; run it again to update the pull request
\`\`\`

## Contribute from a clone

A lesson is one markdown file under the lessons directory. A skill is a directory with a \`SKILL.md\`.

\`\`\`sh
lessons validate               # check the same rules as CI
lessons test                   # run each lesson's examples
lessons test --transcripts     # count how often each lesson would have fired in your transcripts
\`\`\`

## Write a good lesson

- State one rule in the first paragraph, with the reason and the fix.
- Make the trigger match the mistake, not the topic: \`git push --force\`, not \`git\`.
- Add \`examples\`: inputs that must fire the lesson (\`fires\`), and similar inputs that must not (\`quiet\`).
- Use \`action: pause\` or \`block\` only if the mistake cannot be undone.
- Include no credentials, and nothing specific to one person's machine.

## Review a pull request

Every teammate's agent will act on what you merge. The CI summary lists each trigger, and highlights lessons that newly
deny calls and skills that can run code: read those in full. \`lessons.config.json\` sets the level of each validation rule:
\`off\`, \`warning\` or \`error\`.
`;

export const PULL_REQUEST_TEMPLATE = `## What went wrong, and what should an agent do instead?

## Checklist

- [ ] \`lessons search\` finds no existing item that covers this.
- [ ] Each trigger has \`examples\` that fire it, and similar ones that do not.
- [ ] The description explains why any item must deny calls or run code.
`;
