import java.io.ByteArrayInputStream;
import java.io.InputStreamReader;
import java.math.BigInteger;
import java.security.*;
import java.security.cert.CRL;
import java.security.cert.CertPathValidator;
import java.security.cert.CertStore;
import java.security.cert.CertificateFactory;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.*;
import org.bouncycastle.asn1.ASN1Sequence;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.*;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.X509v2CRLBuilder;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cms.*;
import org.bouncycastle.cms.jcajce.*;
import org.bouncycastle.crypto.util.PrivateKeyInfoFactory;
import org.bouncycastle.crypto.util.SubjectPublicKeyInfoFactory;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.operator.ContentSigner;
import org.bouncycastle.operator.ContentVerifierProvider;
import org.bouncycastle.operator.jcajce.*;
import org.bouncycastle.pkcs.PKCS10CertificationRequest;
import org.bouncycastle.pkcs.jcajce.JcaPKCS10CertificationRequestBuilder;
import org.bouncycastle.util.io.pem.PemReader;

/** X.509 (RFC 9802) and CMS (RFC 9708). Bouncy Castle chooses every identifier and encoding. */
final class Pki {
  private static final X500Name ROOT = new X500Name("CN=Bouncy Castle root");
  private static final X500Name LEAF = new X500Name("CN=Bouncy Castle leaf");
  private static final Map<ParameterSet, KeyPair> KEYS = new HashMap<>();
  private static long serial = 0;

  static KeyPair keys(ParameterSet set) throws Exception {
    if (!KEYS.containsKey(set)) KEYS.put(set, generate(set));
    return KEYS.get(set);
  }

  /** Reads a SubjectPublicKeyInfo, which has two members, or a certificate, which has three. */
  static PublicKey publicKey(byte[] encoded) throws Exception {
    var sequence = ASN1Sequence.getInstance(der(encoded));
    return BouncyCastleProvider.getPublicKey(sequence.size() == 2
        ? SubjectPublicKeyInfo.getInstance(sequence)
        : new X509CertificateHolder(der(encoded)).getSubjectPublicKeyInfo());
  }

  static X509CertificateHolder selfSign(ParameterSet set) throws Exception {
    return certificate(ROOT, SubjectPublicKeyInfo.getInstance(keys(set).getPublic().getEncoded()))
        .addExtension(Extension.basicConstraints, true, new BasicConstraints(true))
        .addExtension(Extension.keyUsage, true,
                      new KeyUsage(KeyUsage.keyCertSign | KeyUsage.cRLSign | KeyUsage.digitalSignature))
        .build(signer(set));
  }

  static byte[] request(ParameterSet set) throws Exception {
    return new JcaPKCS10CertificationRequestBuilder(LEAF, keys(set).getPublic()).build(signer(set)).getEncoded();
  }

  static byte[] issue(ParameterSet set, byte[] encoded) throws Exception {
    if (!verifyRequest(encoded)) throw new SignatureException("the request's signature is not valid");
    var request = new PKCS10CertificationRequest(der(encoded));
    return certificate(request.getSubject(), request.getSubjectPublicKeyInfo()).build(signer(set)).getEncoded();
  }

  static boolean verifyRequest(byte[] encoded) throws Exception {
    var request = new PKCS10CertificationRequest(der(encoded));
    return request.isSignatureValid(verifier(request.getSubjectPublicKeyInfo().getEncoded()));
  }

  static boolean verifyCertificate(byte[] certificate, byte[] issuer) throws Exception {
    return new X509CertificateHolder(der(certificate)).isSignatureValid(verifier(issuer));
  }

  /** `files` are a chain of `length` certificates that ends with its root, and then lists. */
  static List<byte[]> validatePath(List<byte[]> files, int length) throws Exception {
    var factory = CertificateFactory.getInstance("X.509", "BC");
    var chain = new ArrayList<X509Certificate>();
    var lists = new ArrayList<CRL>();
    for (var file : files) {
      var in = new ByteArrayInputStream(der(file));
      if (chain.size() < length) chain.add((X509Certificate) factory.generateCertificate(in));
      else lists.add(factory.generateCRL(in));
    }
    var rules = new PKIXParameters(Set.of(new TrustAnchor(chain.remove(length - 1), null)));
    rules.addCertStore(CertStore.getInstance("Collection", new CollectionCertStoreParameters(lists), "BC"));
    rules.setRevocationEnabled(true);
    CertPathValidator.getInstance("PKIX", "BC").validate(factory.generateCertPath(chain), rules);
    return List.of();
  }

  static byte[] revoke(ParameterSet set, byte[] certificate) throws Exception {
    var before = Date.from(Instant.now().minusSeconds(60));
    return new X509v2CRLBuilder(ROOT, before)
        .setNextUpdate(Date.from(Instant.now().plus(Duration.ofDays(1))))
        .addCRLEntry(new X509CertificateHolder(der(certificate)).getSerialNumber(), before, 0)
        .build(signer(set))
        .getEncoded();
  }

  static byte[] signCms(ParameterSet set, byte[] content, boolean attributes, boolean attached) throws Exception {
    var certificate = selfSign(set);
    var generator = new CMSSignedDataGenerator();
    generator.addCertificate(certificate);
    generator.addSignerInfoGenerator(
        new JcaSignerInfoGeneratorBuilder(new JcaDigestCalculatorProviderBuilder().build())
            .setDirectSignature(!attributes)
            .build(signer(set), certificate));
    return generator.generate(new CMSProcessableByteArray(content), attached).getEncoded("DER");
  }

  static boolean verifyCms(byte[] encoded, byte[] key, Optional<byte[]> detached) throws Exception {
    var signed = detached.isPresent()
        ? new CMSSignedData(new CMSProcessableByteArray(detached.get()), der(encoded))
        : new CMSSignedData(der(encoded));
    var signers = signed.getSignerInfos().getSigners();
    var verifier = new JcaSimpleSignerInfoVerifierBuilder().build(publicKey(key));
    return signers.size() == 1 && signers.iterator().next().verify(verifier);
  }

  private static KeyPair generate(ParameterSet set) throws Exception {
    if (set.scheme().equals("ec")) {
      var generator = KeyPairGenerator.getInstance("EC");
      generator.initialize(new ECGenParameterSpec("P-256"));
      return generator.generateKeyPair();
    }
    var pair = set.generate(new SecureRandom());
    return new KeyPair(
        BouncyCastleProvider.getPublicKey(SubjectPublicKeyInfoFactory.createSubjectPublicKeyInfo(pair.getPublic())),
        BouncyCastleProvider.getPrivateKey(PrivateKeyInfoFactory.createPrivateKeyInfo(pair.getPrivate())));
  }

  private static X509v3CertificateBuilder certificate(X500Name subject, SubjectPublicKeyInfo key) {
    var now = Instant.now();
    return new X509v3CertificateBuilder(ROOT, BigInteger.valueOf(++serial), Date.from(now.minusSeconds(60)),
                                        Date.from(now.plus(Duration.ofDays(365))), subject, key);
  }

  private static ContentSigner signer(ParameterSet set) throws Exception {
    var builder = switch (set.scheme()) {
      case "ec" -> new JcaContentSignerBuilder("SHA256withECDSA");
      case "hss" -> new JcaContentSignerBuilder("LMS", keys(set).getPublic());
      default -> new JcaContentSignerBuilder(set.scheme().toUpperCase());
    };
    return builder.build(keys(set).getPrivate());
  }

  private static ContentVerifierProvider verifier(byte[] key) throws Exception {
    return new JcaContentVerifierProviderBuilder().build(publicKey(key));
  }

  private static byte[] der(byte[] encoded) throws Exception {
    if (encoded[0] == 0x30) return encoded;
    return new PemReader(new InputStreamReader(new ByteArrayInputStream(encoded))).readPemObject().getContent();
  }
}
