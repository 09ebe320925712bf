/**
 * Injected at session start. The frame prevents it from firing lessons or being scanned, and the
 * placeholders are in parentheses because Gemini CLI escapes angle brackets.
 */
export const TEACHING = `[lessons:begin] When you get past a mistake that would trip you again (not a bug in the task's own code), put this block in your reply for the user to review:
#lesson
tool: (the tool that you used)
trigger: (the shortest command, file pattern or error that shows it coming)
problem: (what went wrong, and why)
solution: (what to do instead)
tags: (a few, such as tool:git)
#/lesson
[lessons:end]`;
