import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.security.Security;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import org.bouncycastle.jce.provider.BouncyCastleProvider;

/**
 * Answers the requests of bouncycastle.py, one a line. Fields are separated by tabs, and bytes are
 * in hex. A reply is "ok" and its values, or "refused" and the reason.
 */
final class Driver {
  private static final HexFormat HEX = HexFormat.of();

  private record Request(List<String> fields) {
    String text(int i) { return fields.get(i); }
    byte[] bytes(int i) { return HEX.parseHex(text(i)); }
    boolean flag(int i) { return Boolean.parseBoolean(text(i)); }
    ParameterSet set() { return ParameterSet.parse(text(1)); }
    List<byte[]> rest(int from) { return fields.stream().skip(from).map(HEX::parseHex).toList(); }
  }

  public static void main(String[] arguments) throws Exception {
    Security.insertProviderAt(new BouncyCastleProvider(), 1);
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      try {
        var values = answer(new Request(List.of(line.split("\t", -1))));
        System.out.println(
            values.stream().map(v -> "\t" + HEX.formatHex(v)).collect(Collectors.joining("", "ok", "")));
      } catch (Exception refusal) {
        System.out.println("refused\t" + refusal.toString().replaceAll("\\s", " "));
      }
    }
  }

  private static List<byte[]> answer(Request r) throws Exception {
    return switch (r.text(0)) {
      case "sign" -> Raw.sign(r.set(), r.bytes(2), r.rest(3));
      case "sign-lms" ->
          Raw.signLms(r.set(), r.bytes(2), r.bytes(3), Integer.parseInt(r.text(4)), r.bytes(5));
      case "verify" -> verdict(Raw.verify(r.text(1), r.bytes(2), r.bytes(3), r.bytes(4)));
      case "public-key" -> List.of(Pki.keys(r.set()).getPublic().getEncoded());
      case "reencode-public-key" -> List.of(Pki.publicKey(r.bytes(1)).getEncoded());
      case "self-sign" -> List.of(Pki.selfSign(r.set()).getEncoded());
      case "request" -> List.of(Pki.request(r.set()));
      case "issue" -> List.of(Pki.issue(r.set(), r.bytes(2)));
      case "verify-request" -> verdict(Pki.verifyRequest(r.bytes(1)));
      case "verify-certificate" -> verdict(Pki.verifyCertificate(r.bytes(1), r.bytes(2)));
      case "validate-path" -> Pki.validatePath(r.rest(2), Integer.parseInt(r.text(1)));
      case "revoke" -> List.of(Pki.revoke(r.set(), r.bytes(2)));
      case "sign-cms" -> List.of(Pki.signCms(r.set(), r.bytes(2), r.flag(3), r.flag(4)));
      case "verify-cms" ->
          verdict(Pki.verifyCms(r.bytes(1), r.bytes(2), r.rest(3).stream().findFirst()));
      default -> throw new AssertionError("unknown request " + r.text(0));
    };
  }

  private static List<byte[]> verdict(boolean valid) throws Exception {
    if (!valid) throw new java.security.SignatureException("the signature is not valid");
    return List.of();
  }
}
