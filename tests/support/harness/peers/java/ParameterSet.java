import java.security.SecureRandom;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.bouncycastle.crypto.AsymmetricCipherKeyPair;
import org.bouncycastle.crypto.AsymmetricCipherKeyPairGenerator;
import org.bouncycastle.crypto.KeyGenerationParameters;
import org.bouncycastle.crypto.generators.*;
import org.bouncycastle.crypto.params.*;

/** A scheme and its type codes, written as in "xmss 1" or "hss 5 3 6 4". */
record ParameterSet(String scheme, List<Integer> codes) {
  static ParameterSet parse(String text) {
    String[] words = text.split(" ");
    return new ParameterSet(words[0], Arrays.stream(words).skip(1).map(Integer::valueOf).toList());
  }

  LMSParameters[] levels() {
    return IntStream.range(0, codes.size() / 2)
        .mapToObj(i -> new LMSParameters(LMSigParameters.getParametersForType(codes.get(2 * i)),
                                         LMOtsParameters.getParametersForType(codes.get(2 * i + 1))))
        .toArray(LMSParameters[]::new);
  }

  AsymmetricCipherKeyPair generate(SecureRandom random) {
    int code = codes.get(0);
    return switch (scheme) {
      case "lms" -> run(new LMSKeyPairGenerator(), new LMSKeyGenerationParameters(levels()[0], random));
      case "hss" -> run(new HSSKeyPairGenerator(), new HSSKeyGenerationParameters(levels(), random));
      case "xmss" -> run(new XMSSKeyPairGenerator(),
                         new XMSSKeyGenerationParameters(XMSSParameters.lookupByOID(code), random));
      case "xmssmt" -> run(new XMSSMTKeyPairGenerator(),
                           new XMSSMTKeyGenerationParameters(XMSSMTParameters.lookupByOID(code), random));
      default -> throw new AssertionError("unknown scheme " + scheme);
    };
  }

  private static AsymmetricCipherKeyPair run(AsymmetricCipherKeyPairGenerator generator,
                                             KeyGenerationParameters parameters) {
    generator.init(parameters);
    return generator.generateKeyPair();
  }
}
