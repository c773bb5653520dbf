#include "tools/shmctl/cli/help.h"

#include <fmt/format.h>

#include "tools/text/escape.h"

namespace shmctl {
namespace {

constexpr std::size_t help_width = 79;
constexpr std::size_t option_column = 26;
constexpr std::size_t verb_column = 14;

std::string term_of(const Parameter& parameter) {
  std::string term = parameter.names;
  if (const std::size_t comma = term.find(','); comma != std::string::npos) {
    term.insert(comma + 1, 1, ' ');
  }
  if (!term.empty() && !parameter.value.empty()) term += ' ';
  return term + parameter.value;
}

std::string usage_of(const VerbEntry& entry, const Syntax& syntax) {
  std::string usage = fmt::format("shmctl {}", entry.name);
  for (const Parameter& argument : syntax.arguments) {
    const std::string word = argument.value + (argument.repeated ? "..." : "");
    usage += argument.required ? " " + word : " [" + word + "]";
  }
  for (const Parameter& option : syntax.options) {
    if (option.required) usage += fmt::format(" {} {}", option.label(), option.value);
  }
  return usage + " [OPTIONS]";
}

/// A term with its text beside it, or below it if the term is long.
std::string help_item(std::string_view term, std::string_view text, std::size_t column) {
  std::string out;
  std::string margin = fmt::format("  {:<{}}", term, column - 2);
  if (term.size() + 4 > column) {
    out = fmt::format("  {}\n", term);
    margin.assign(column, ' ');
  }
  for (const std::string& line : wrapped(text, help_width - column)) {
    out += margin + line + '\n';
    margin.assign(column, ' ');
  }
  return out;
}

std::string help_paragraph(std::string_view text) {
  return fmt::format("\n{}\n", fmt::join(wrapped(text, help_width), "\n"));
}

std::string help_details(const Syntax& syntax) {
  std::string out;
  std::string_view section;
  for (const auto* list : {&syntax.arguments, &syntax.options}) {
    for (const Parameter& parameter : *list) {
      if (parameter.section != section) out += fmt::format("\n{}:\n", parameter.section);
      section = parameter.section;
      out += help_item(term_of(parameter), parameter.help, option_column);
    }
  }
  out += "\nExamples:\n";
  for (const Example& example : syntax.examples) {
    out += fmt::format("  # {}\n  {}\n", example.purpose, example.command);
  }
  return out;
}

/// One line of text that roff prints as it is.
std::string roff_line(std::string_view text) {
  std::string out = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    if (letter == '\\') {
      out += "\\e";
    } else if (letter == '-') {
      out += "\\-";
    } else if (letter == '\'') {
      out += "\\(aq";
    } else {
      out += letter;
    }
  }
  return out + '\n';
}

std::string roff_item(std::string_view term, std::string_view text) {
  return ".TP\n.B\n" + roff_line(term) + roff_line(text);
}

std::string roff_details(const Syntax& syntax) {
  std::string out = roff_line(syntax.description);
  for (const auto* list : {&syntax.arguments, &syntax.options}) {
    for (const Parameter& parameter : *list) out += roff_item(term_of(parameter), parameter.help);
  }
  out += ".PP\nExamples:\n.RS 2\n.EX\n";
  for (const Example& example : syntax.examples) {
    out += roff_line("# " + example.purpose) + roff_line(example.command);
  }
  return out + ".EE\n.RE\n";
}

}  // namespace

std::string program_help(const Syntax& program, VerbTable verbs) {
  std::string out =
      "Usage: shmctl [OPTIONS] VERB [ARGUMENTS]\n"
      "       shmctl [OPTIONS] [REDIS-COMMAND [ARGUMENTS]]\n" +
      help_paragraph(program.description);
  std::string_view section;
  for (const VerbEntry& entry : verbs) {
    if (entry.section != section) out += fmt::format("\n{}:\n", entry.section);
    section = entry.section;
    out += help_item(entry.name, entry.summary, verb_column);
  }
  return out + help_details(program) + "\n`shmctl VERB --help` describes one verb.\n";
}

std::string verb_help(const VerbEntry& entry, const Syntax& syntax) {
  return fmt::format("Usage: {}\n", usage_of(entry, syntax)) + help_paragraph(syntax.description) +
         help_details(syntax);
}

std::string man_page(const Syntax& program, VerbTable verbs) {
  std::string out =
      ".\\\" Written by `shmctl __man`. Change the verbs, not this file.\n"
      ".TH SHMCTL 1 \"\" shmstream \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nshmctl \\- use and look after shmstream streams\n"
      ".SH SYNOPSIS\n.B shmctl\n[OPTIONS] VERB [ARGUMENTS]\n.br\n"
      ".B shmctl\n[OPTIONS] [REDIS\\-COMMAND [ARGUMENTS]]\n"
      ".SH DESCRIPTION\n" +
      roff_details(program) + ".SH VERBS\n";
  for (const VerbEntry& entry : verbs) {
    const DeclaredVerb declared{entry};
    out += ".SS " + roff_line(usage_of(entry, declared.syntax)) + roff_details(declared.syntax);
  }
  return out + ".SH EXIT STATUS\n" + roff_item("0", "Done.") + roff_item("1", "Failed.") +
         roff_item("2", "Wrong usage.");
}

}  // namespace shmctl
