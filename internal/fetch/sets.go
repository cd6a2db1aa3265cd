package fetch

const (
	irn   = "zmtkeke/IRN/32f70d311978bfc1b911c60dff3e9d291b9a2447/PathQuestion/"
	convE = "TimDettmers/ConvE/f3c0eb286025410fa5b4c04696c918264163d0ca/"

	noLicence = " Its source states no licence for the data."
)

var splits = []string{"train.txt", "valid.txt", "test.txt"}

// Sets lists what can be fetched.
var Sets = []Set{
	{
		Name: "pathquestion", Summary: "PathQuestion and PathQuestion-Large: questions of 2 and 3 hops, with their graphs",
		Terms: "By Zhou, Huang and Zhu (2018)." + noLicence,
		Files: []File{
			{Path: irn + "2H-kb.txt", SHA256: "1e8d8e7f950d7d0fe949b377b065b569c5b84d87273ec1600331f5ba985145d7"},
			{Path: irn + "3H-kb.txt", SHA256: "27eb687c67086eb684a43f524cc9560f76f52161e1a038b6be45ff2a24c50374"},
			{Path: irn + "PQ-2H.txt", SHA256: "86f4a060a6d8a3d496671e6cfa73bf15b7f71422e9b49eefebc3f8fbe3618aef"},
			{Path: irn + "PQ-3H.txt", SHA256: "e0c5da286a830111e18122ad14ac195dc6bf90d42e2ec5c0c96522b51f16c69f"},
			{Path: irn + "PQL-2H.txt", SHA256: "b9d5d35905d7f5515a342707099d1fefb9eb8add9ef7811f8d04a02f66d1e89e"},
			{Path: irn + "PQL-3H.txt", SHA256: "e13455078bd808601893de860e2c99a61e476da2c8814ed79373e6a97782083d"},
			{Path: irn + "PQL2-KB.txt", SHA256: "33962cedf418d2e02382a88496b0fd4b3f567ce07418e6cbb7a7dc830a0fcb7a"},
			{Path: irn + "PQL3-KB.txt", SHA256: "b176494c0064a87fdca16c79e1e210a70d22f5ea31d11bdf942d11c65065b775"},
		},
	},
	{
		Name: "fb15k-237", Summary: "FB15k-237: 310,116 facts from Freebase, split for link prediction",
		Terms: "By Toutanova and Chen (2015)." + noLicence,
		Files: []File{{convE + "FB15k-237.tar.gz", "311df7930f842a02979eaa7a802484a6afe62303c07f915f1e6edbc30cbe05e8", splits}},
	},
	{
		Name: "wn18rr", Summary: "WN18RR: 93,003 facts from WordNet, split for link prediction",
		Terms: "By Dettmers et al. (2018)." + noLicence,
		Files: []File{{convE + "WN18RR.tar.gz", "1eb9152f804c140d163462c0d49f65e5a0b30ab5fbb375c5e3353c11a6249060", splits}},
	},
	{
		Name: "umls", Summary: "UMLS: 6,529 biomedical facts, split for link prediction",
		Terms: "By Kok and Domingos (2007)." + noLicence,
		Files: []File{{convE + "umls.tar.gz", "26223aa91f0ec8db2324e0f489b9a4425e04d1d0df72ce5cfd62af4b91aee6fd", splits}},
	},
	{
		Name: "faces", Summary: "YuNet and MobileFaceNet: the default models that find and recognise faces",
		Terms: "YuNet (ShiqiYu/libfacedetection.train) and MobileFaceNet (foamliu/MobileFaceNet) are under the Apache-2.0 licence. " +
			"MobileFaceNet was trained on MS-Celeb-1M, a research data set that has been withdrawn: check that this suits your use, " +
			"or give another model with --embedder.",
		Files: []File{
			{
				Path:   "ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_n_dynamic.onnx",
				SHA256: "104ee26c71d5c270ce79a6b3dced91c91013260d29a6bf18f9296c5b8c4c2b12",
			},
			{
				Path:   "foamliu/MobileFaceNet/a6cc9032a659b615f477833e1a70b5e7931bcccc/weights/MobileFaceNet.onnx",
				SHA256: "b7120c095d60094f28a4a54ba6a8bf51b297a6273fb40ef6350dfec1f63d9507",
			},
		},
	},
}
