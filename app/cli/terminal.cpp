#include "app/cli/terminal.hpp"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <cstdio>

#include "app/cli/interrupt.hpp"
#include "app/cli/report.hpp"
#include "core/support/file.hpp"

namespace hbsign::app {

std::optional<Secret> ask(const std::string& question, Echo echo) {
  if (isatty(STDERR_FILENO) == 0) return std::nullopt;
  // Standard input may be carrying the content to sign.
  const File terminal{isatty(STDIN_FILENO) != 0 ? dup(STDIN_FILENO) : open("/dev/tty", O_RDONLY)};
  termios before{};
  if (tcgetattr(terminal.descriptor(), &before) != 0) return std::nullopt;

  termios during = before;
  if (echo == Echo::off) during.c_lflag = (during.c_lflag & ~tcflag_t{ECHO}) | ECHONL;
  tcsetattr(terminal.descriptor(), TCSANOW, &during);
  show_transient("");
  std::fputs(printable(question).c_str(), stderr);
  Secret line;
  std::uint8_t byte = 0;
  while (!interrupted() && read(terminal.descriptor(), &byte, 1) == 1 && byte != '\n') {
    line.push_back(byte);
  }
  tcsetattr(terminal.descriptor(), TCSANOW, &before);
  stop_if_interrupted();
  return line;
}

std::optional<bool> ask_yes_or_no(const std::string& question) {
  const std::optional<Secret> answer = ask(question + " [y/N] ", Echo::on);
  if (!answer) return std::nullopt;
  return text_of(*answer).starts_with('y') || text_of(*answer).starts_with('Y');
}

}  // namespace hbsign::app
