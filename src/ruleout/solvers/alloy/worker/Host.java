// Alloy on a plain JDK, run from source. The protocol is described in __init__.py.

import static java.nio.charset.StandardCharsets.UTF_8;

import edu.mit.csail.sdg.alloy4.A4Reporter;
import edu.mit.csail.sdg.alloy4.Err;
import edu.mit.csail.sdg.alloy4.ErrorWarning;
import edu.mit.csail.sdg.alloy4.Version;
import edu.mit.csail.sdg.ast.Command;
import edu.mit.csail.sdg.ast.Expr;
import edu.mit.csail.sdg.ast.Func;
import edu.mit.csail.sdg.parser.CompModule;
import edu.mit.csail.sdg.parser.CompUtil;
import edu.mit.csail.sdg.translator.A4Options;
import edu.mit.csail.sdg.translator.A4Solution;
import edu.mit.csail.sdg.translator.TranslateAlloyToKodkod;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

public class Host {
    private final A4Options options = new A4Options();
    private final Map<String, Expr> parsed = new HashMap<>();
    private StringJoiner rows = new StringJoiner(";");
    private CompModule module;

    public static void main(String[] arguments) throws IOException {
        Host host = new Host();
        // Inferring a partial instance costs a small model ten times what solving it does.
        host.options.inferPartialInstance = false;
        host.row("version", Version.getShortversion());
        host.reply();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            host.answer(line.split(",", -1));
            host.reply();
        }
    }

    private void answer(String[] request) {
        for (int i = 0; i < request.length; i++) {
            request[i] = new String(Base64.getDecoder().decode(request[i]), UTF_8);
        }
        try {
            switch (request[0]) {
                case "scan" -> scan(request[1]);
                case "load" -> load(request[1]);
                case "run" -> run(command(request[1]));
                case "facts" -> facts(command(request[1]));
                case "solve" -> solve(command(request[1]), request[2], request[3]);
                default -> throw new IllegalArgumentException(request[0]);
            }
        } catch (Err error) {
            row("error", error.getClass().getSimpleName(), error.pos.y, error.pos.x, error.msg);
        } catch (Throwable error) {
            row("error", error.getClass().getSimpleName(), 0, 0, error);
        }
    }

    private void scan(String text) {
        CompModule alone = CompUtil.parseOneModule(text);
        row("module", alone.getModuleName());
        for (CompModule.Open open : alone.getOpens()) {
            row("open", open.filename, open.pos == null ? 0 : open.pos.y);
        }
    }

    private void load(String path) {
        A4Reporter reporter = new A4Reporter() {
            @Override
            public void warning(ErrorWarning warning) {
                if (warning.pos.filename.equals(path)) {
                    row("warning", warning.pos.y, warning.msg);
                }
            }
        };
        module = CompUtil.parseEverything_fromFile(reporter, null, path);
        parsed.clear();
        for (Command c : module.getAllCommands()) {
            row("command", c.label, c.check ? "check" : "run", c.expects, c.bitwidth, c.pos.y, c);
        }
        for (Func function : module.getAllFunc()) {
            if (function.isPred) {
                row("pred", function.label, function.count(), function.pos.y);
            }
        }
    }

    private void run(Command command) {
        A4Solution solution = execute(command);
        if (solution.satisfiable()) {
            StringWriter xml = new StringWriter();
            solution.writeXML(new PrintWriter(xml), List.of(), Map.of());
            row("instance", xml);
        }
    }

    private void facts(Command command) {
        if (execute(command.change(module.getAllReachableFacts())).satisfiable()) {
            row("instance");
        }
    }

    private void solve(Command command, String facts, String probes) {
        Expr formula = command.formula;
        for (String fact : facts.lines().toList()) {
            formula = formula.and(expression(fact));
        }
        A4Solution solution = execute(command.change(formula));
        if (solution.satisfiable()) {
            StringBuilder truths = new StringBuilder();
            for (String probe : probes.lines().toList()) {
                truths.append((Boolean) solution.eval(expression(probe)) ? '1' : '0');
            }
            row("instance", truths);
        }
    }

    private Command command(String index) {
        return module.getAllCommands().get(Integer.parseInt(index));
    }

    private A4Solution execute(Command command) {
        return TranslateAlloyToKodkod.execute_command(
                A4Reporter.NOP, module.getAllReachableSigs(), command, options);
    }

    private Expr expression(String text) {
        return parsed.computeIfAbsent(text, t -> CompUtil.parseOneExpression_fromString(module, t));
    }

    private void row(Object... fields) {
        StringJoiner row = new StringJoiner(",");
        for (Object field : fields) {
            row.add(Base64.getEncoder().encodeToString(String.valueOf(field).getBytes(UTF_8)));
        }
        rows.add(row.toString());
    }

    private void reply() {
        System.out.print("\nruleout:" + rows + "\n");
        System.out.flush();
        rows = new StringJoiner(";");
    }
}
